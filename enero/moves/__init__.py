"""A routing that changes one demand at a time, and the price of each change."""
