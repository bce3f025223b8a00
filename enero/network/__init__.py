"""Topologies, traffic, IGP paths and plans. Of enero, it imports only `support`."""
