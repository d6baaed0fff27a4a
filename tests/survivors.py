"""Which mutants survive a suite, for the tests that keep the starters and examples strong."""

from tests.support import finish


def survivors_of(project, *flags):
    """The survivors of the latest run, which must ship as it is."""
    mutated = finish(project.spawn("mutate", "--json", "-", *flags))
    print(mutated.err)  # pytest shows it on a failure
    mutants = mutated.report["mutants"]
    assert mutated.report["unspoiled_decision"] == "ship"
    assert any(mutant["caught"] for mutant in mutants)
    return {mutant["name"] for mutant in mutants if not mutant["caught"]}
