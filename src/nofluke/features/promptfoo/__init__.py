"""`nofluke convert`: a promptfoo configuration as a suite."""
