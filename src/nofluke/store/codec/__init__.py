"""Turns the records of `core` into the store's rows and JSON, and back.

What is written here is kept for years and travels in bundles, so it must not follow the Python classes:
every stored name is spelled out. Secrets are hidden on the way in. Nothing here touches a database.

Read `layouts.py` first, which lists the stored names. `trials.py` holds what is written for each trial, and
`runs.py` what is written once for a run.
"""

from nofluke.store.codec.details import detail_of, detail_text
from nofluke.store.codec.runs import (
    as_stored,
    check_record_of,
    check_record_text,
    end_of,
    end_text,
    run_of,
    run_text,
    summary_of,
    summary_row,
)
from nofluke.store.codec.trials import NOTHING, observation_of, ruling_of, ruling_row, trial_of, trial_row

__all__ = [
    "NOTHING",
    "as_stored",
    "check_record_of",
    "check_record_text",
    "detail_of",
    "detail_text",
    "end_of",
    "end_text",
    "observation_of",
    "ruling_of",
    "ruling_row",
    "run_of",
    "run_text",
    "summary_of",
    "summary_row",
    "trial_of",
    "trial_row",
]
