"""Schedules a described run, works through it and records its end."""
