"""Error rates and calls by seeded simulation: python benchmarks/error_rates.py [PART ...]"""

import sys
from concurrent.futures import ProcessPoolExecutor

import canary
import changes
import choosing
import classifiers
import corrected
import independence
import intervals
import noise
import patterns
import pull_requests
import stopping
import variations

PARTS = {
    "coverage": intervals.main,
    "classifiers": classifiers.main,
    "classifiers-auto": classifiers.under_auto,
    "changes": changes.main,
    "noise": noise.main,
    "corrected": corrected.main,
    "canary": canary.main,
    "independence": independence.main,
    "patterns": patterns.main,
    "variations": variations.main,
    "choosing": choosing.main,
    "calls": stopping.calls,
    "stopping": stopping.wrong_decisions,
    "baseline": pull_requests.saved_baseline,
    "continued": pull_requests.continued,
    "advice": pull_requests.advice,
}

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - PARTS.keys():
        sys.exit(f"unknown part {unknown.pop()}. Choose from: {', '.join(PARTS)}")
    with ProcessPoolExecutor() as pool:
        missed = [name for name in sys.argv[1:] or PARTS if not PARTS[name](pool)]
    sys.exit(f"Missed a target: {', '.join(missed)}" if missed else 0)
