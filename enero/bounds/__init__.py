"""Lower bounds on the MLU, which prove how close to optimal a plan is."""
