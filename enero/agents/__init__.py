"""Agents that learn to place tunnels."""
