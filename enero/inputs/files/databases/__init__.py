"""What routers print of their link-state databases."""
