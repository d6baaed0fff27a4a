"""`nofluke mcp`: the same jobs, for coding agents."""
