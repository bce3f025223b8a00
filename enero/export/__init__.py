"""From a plan to router configuration."""
