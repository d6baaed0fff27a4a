"""From a suite to a described run, with every mistake found before any call."""
