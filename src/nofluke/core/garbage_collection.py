"""When the `nofluke` program collects garbage. Users' own programs, and pytest, keep their settings.

Nearly everything that start-up makes, such as modules and classes, lives until the end. Looking for garbage
among it finds none, and takes a tenth of a small run.
"""

import gc

GC_THRESHOLDS = 50_000, 50, 100  # the garbage collector's defaults rescan a run's records again and again
_THRESHOLDS_AT_START = 500_000, 50, 100  # more objects than our imports make


def begin_start_up() -> None:
    gc.set_threshold(*_THRESHOLDS_AT_START)


def end_start_up() -> None:
    """Called before a run's first trial, so that no timed call waits for a scan of what start-up made."""
    if gc.get_threshold() != _THRESHOLDS_AT_START:
        return
    # Together these move every object to the oldest generation. Left frozen, objects would be hidden from
    # `gc.get_referrers`, with which a Python target's tracers are found.
    gc.freeze()
    gc.unfreeze()
    gc.set_threshold(*GC_THRESHOLDS)
