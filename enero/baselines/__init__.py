"""Simple and exact methods, for comparison with the search."""
