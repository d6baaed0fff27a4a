"""The evidence that a grant takes: a SHIP on today's version of the agent, with nothing against it since."""

from nofluke.core.errors import SuiteError
from nofluke.core.report import Decision
from nofluke.core.run import Run, TargetRecord
from nofluke.core.units import listed
from nofluke.engine.history.blocker_failures import failures_against, standing_failures
from nofluke.engine.history.file_changes import with_file_changes
from nofluke.engine.prepare.prepared_suite import Prepared
from nofluke.engine.report.build import stored_report
from nofluke.guards.grant_file import Grant
from nofluke.store.store import Store


def supporting_run(
    store: Store, run_name: str | None, today: Run, prepared: Prepared, agent_name: str, last: Grant | None
) -> Run:
    """The named run, or else the latest, if it can support a grant. Raises SuiteError to say why not.

    `today` describes the run that the suite would make now, and `last` is the agent's last grant.
    """
    today = with_file_changes(today, prepared, store)
    agent = next(target for target in today.candidates if target.name == agent_name)
    run = store.run(run_name, today.suite)
    _confirm_it_shipped_this_version(store, run, agent)
    if failures := standing_failures(agent, failures_against(today, store)):
        first = failures[0]
        raise SuiteError(f"the blocker {first.check.name} has failed on this version, in run {first.run}")
    _confirm_nothing_against_it_since(store, run, agent, last)
    # The fingerprint leaves out the files that the agent reads as it runs, such as its prompt.
    files_read = store.end_of(run).files_read.get(agent.name)
    if changed := prepared.files[agent.name].changed_since(files_read):
        raise SuiteError(f"{listed(changed)} changed after run {run.id}. Run the suite again")
    return run


def _confirm_it_shipped_this_version(store: Store, run: Run, agent: TargetRecord) -> None:
    decision = stored_report(store, run).decision
    if decision is not Decision.SHIP:
        raise SuiteError(f"run {run.id} is {decision.upper()}, and a grant takes a SHIP")
    if not any(tested.fingerprint == agent.fingerprint for tested in run.candidates):
        raise SuiteError(f"run {run.id} tested another version of {agent.name}. Run the suite on this one")
    if not agent.pinned:  # the equal fingerprints then prove nothing
        raise SuiteError(f"nothing tells versions of {agent.name} apart. Set `version:` on it, and run again")


def _confirm_nothing_against_it_since(
    store: Store, run: Run, agent: TargetRecord, last: Grant | None
) -> None:
    latest = next(store.past.summaries(1, run.suite, noise=False, fingerprint=agent.fingerprint), None)
    if latest and latest.snapshot.started > run.started and latest.decision == Decision.HOLD:
        raise SuiteError(f"the later run {latest.snapshot.run} of this version is HOLD")
    # A recheck calls nothing, so its evidence is as old as the run whose outputs it read.
    called_at = store.run(run.recheck_of or run.id).started
    rolled_back = next(iter(store.rollouts.rolled_back_since(called_at)), None)
    if rolled_back is not None:
        raise SuiteError(
            f"{rolled_back} was rolled back after run {run.id}. Add its failures as cases, and run again"
        )
    if last and last.suspended and called_at < last.made:
        raise SuiteError(f"the grant was suspended after run {run.id}. Run the suite again")
