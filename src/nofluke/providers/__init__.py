"""Model APIs and the HTTP client under them."""
