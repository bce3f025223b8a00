"""Measurements of speed and plan quality. docs/benchmarks.md has the commands and the figures."""
