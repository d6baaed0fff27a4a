"""The nouns, protocols and errors that every other package shares."""
