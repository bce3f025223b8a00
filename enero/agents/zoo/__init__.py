"""The agents that learn the episode. Each has a folder, with a policy and a learner."""
