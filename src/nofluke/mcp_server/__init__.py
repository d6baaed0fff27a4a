"""`nofluke mcp`: the command line's jobs, offered to a coding agent over the Model Context Protocol.

The agent is not the user. It must not read outside the folder that the server was started in, see
held-back cases, or spend more than the user allowed. Read `tools.py` first, which holds those limits;
`server.py` only speaks the protocol, and `run_job.py` lets it follow and stop a run.
"""
