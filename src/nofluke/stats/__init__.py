"""The statistics: intervals, tests and sizes, from plain numbers. docs/methods.md has the formulas.

Nothing here may know of suites, runs or files, or decide what a figure means for a release; `nofluke.gates`
does that. Changing a formula changes the error rates that the manual states, so measure them again with
`benchmarks/error_rates.py`. Read `intervals.py` first, and `betting.py` for `repeats: auto`.
"""
