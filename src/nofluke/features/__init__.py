"""One folder for each job that is not itself a run: calibrating a judge, watching a canary, and so on.

A feature holds its own logic, its result type and its rendering, and has one file of commands under
`cli/commands/`. It may use the engine and everything below it. It must not import another feature or a
front end, so that deleting its folder and its commands deletes the feature; what two features share
belongs in the engine. `recordings/` is a small one to read first.
"""
