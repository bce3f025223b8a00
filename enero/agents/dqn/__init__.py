"""Value-based: Q-values on the `price` trunk."""
