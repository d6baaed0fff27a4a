"""The commands that set runs side by side: `nofluke compare`, `baseline`, `history` and `noise`.

Each has a file of its own; `result.py` and `render.py` hold what the last two report. The statistics of
a comparison are not here but in `engine/report/`, so that a run with a `baseline:` and `nofluke compare`
agree. Only `noise` and `baseline --collect`, in `collect/`, may call a target. Read `compare.py` first.
"""
