"""From stored evidence to a Report."""
