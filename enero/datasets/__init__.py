"""Traffic models, splits and the expectations that they must meet."""
