"""The default agent: link prices, learned from a look-ahead expert and then by PPO."""
