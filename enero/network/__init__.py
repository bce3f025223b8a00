"""Topologies, traffic, IGP paths and plans. Imports nothing else of enero."""
