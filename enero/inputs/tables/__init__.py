"""Finds the header, the columns or the matrix in rows of text."""
