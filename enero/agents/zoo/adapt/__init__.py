"""Meta-training: weights that adapt quickly to a new network."""
