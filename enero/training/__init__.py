"""Resumable training: runs, chunks and checkpoints."""
