"""Draws a Report. Nothing here decides, and nothing a target said becomes markup."""
