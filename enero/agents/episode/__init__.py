"""ENERO's episode: the reinforcement-learning environment."""
