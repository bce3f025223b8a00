"""The enero command."""
