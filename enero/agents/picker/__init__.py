"""The picker, which chooses tunnels within a budget."""
