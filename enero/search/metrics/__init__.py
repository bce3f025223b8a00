"""The search for IGP metric changes. `solve.py` shows the whole algorithm."""
