"""Watches a rollout's requests, and stops a bad one."""
