"""Scores on unseen topologies, and the promotion rule."""
