"""The local search. `solve.py` shows the whole algorithm.

An `Instance` is what the search reads: `Segments`, `Traffic`, `Links` and `Limits`. A `State` is a
routing of that traffic. `delta` prices a move of one demand to another route, and `apply` makes
it. `candidates.py` finds the routes that are worth pricing.
"""
