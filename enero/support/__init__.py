"""Errors, files, processes and compiling. Nothing here knows about networks."""
