"""Replicas' probes."""
