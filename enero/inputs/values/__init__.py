"""Turns the text of cells into units, numbers, times and names."""
