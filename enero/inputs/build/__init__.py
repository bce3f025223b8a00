"""Turns records into a `Topology` and a `Series`, and notes every assumption."""
