"""Trains the guide, which ranks metric changes. `search/metrics/guide.py` runs it."""
