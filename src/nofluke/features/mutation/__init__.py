"""`nofluke mutate`: would the suite notice if the feature broke?

It spoils a stored run's passing trials, and decides the run again in memory. Nothing that it spoils may be
stored, and only `prompt/` may call a target. Read `command.py` first. The ways to spoil a trial are in the
package `nofluke.mutants`.
"""
