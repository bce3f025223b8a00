"""Value-based: Q-values on the `price` encoder."""
