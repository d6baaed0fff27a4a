"""Labels from people, and what they say about a judge."""
