"""Learning algorithms that serve any network: PPO, DQN and imitation."""
