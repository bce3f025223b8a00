"""From the loads of links back to traffic, and why a model and its counters disagree."""
