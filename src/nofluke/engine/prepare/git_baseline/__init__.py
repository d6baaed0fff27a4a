"""Turns `baseline: {git: REF}` into an ordinary baseline target: the target as it is at the merge base.

The commit is checked out into a temporary folder, and its suite file gives the target's definition. Its code
is never imported into the run's process. One process loads it and describes it, and workers run its trials.
Cases, checks, gates and worlds are today's. Nothing here may write to the user's repository or run a hook.

Read `baseline.py` first. It uses the others in this order: `repository.py` finds the commit,
`temporary_folder.py` and `checkout.py` write it out, `definition.py` reads the target, `environment.py` keeps
today's code from it, `loader.py` describes it, and `stand_in.py` is what the rest of the engine sees.
`shared_files.py` adds what no commit holds, and `notes.py` has the lines for the report.
"""
