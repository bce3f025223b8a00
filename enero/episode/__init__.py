"""The reinforcement-learning environment, batched."""
