"""From a topology and traffic to a plan: the Python interface."""
