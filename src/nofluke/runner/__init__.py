"""Calls targets and applies checks: concurrency, pacing, retries and budgets."""
