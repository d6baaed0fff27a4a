"""The feature as a person meets it, in Chromium."""
