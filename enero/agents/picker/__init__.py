"""The policy for few tunnels: which demand to move, and where, knowing how many are left."""
