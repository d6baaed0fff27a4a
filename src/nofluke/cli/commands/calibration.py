"""The commands under `nofluke judge`, in the order of use."""

from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from nofluke.cli.options import Json, Profile, RunName, StoreOption, SuiteOption, run_or_suite

if TYPE_CHECKING:
    from nofluke.engine.request import Listener
    from nofluke.features.calibration.result import Audit
    from nofluke.features.calibration.suite import JudgedSuite

T = TypeVar("T")
app = typer.Typer(help="Label outputs, and check a judge against the labels.", no_args_is_help=True)

_MOST_DISAGREEMENTS_SHOWN = 3

CheckName = Annotated[str | None, typer.Option(metavar="NAME", help="Only this check or criterion.")]
Names = Annotated[
    str | None, typer.Option(metavar="A,B", help="The names that the probe signs answers with.")
]


def _with_judged_suite(
    job: "Callable[[JudgedSuite], Awaitable[T]]",
    suite: str | None,
    store: str | None,
    profile: str | None,
    json: str | None = None,
    *,
    calls: bool = False,
) -> T:
    """Opens the suite and waits for a job on it. `calls` says that the job will call the judges."""
    from nofluke.cli.output import wait_with_progress
    from nofluke.features.calibration.suite import judged_suite

    async def open_and_run(listener: "Listener") -> T:
        async with judged_suite(suite, store, profile, listener, calls=calls) as judged:
            return await job(judged)

    return wait_with_progress(open_and_run, [json])


def _suite_flags(suite: str | None, profile: str | None, store: str | None = None) -> str:
    """The flags, each after a space, that make a suggested command use the same suite, profile and store."""
    import shlex

    flags = ""
    if suite:
        flags += f" --suite {shlex.quote(suite)}"
    if profile:
        flags += f" --profile {shlex.quote(profile)}"
    if store and "://" not in store:  # an address may hold a password
        flags += f" --store {shlex.quote(store)}"
    return flags


@app.command()
def criteria(
    names: Annotated[
        list[str] | None,
        typer.Argument(metavar="[NAME]...", help="Print these as a rubric to paste and edit."),
    ] = None,
) -> None:
    """List the ready-made criteria, or print some in full."""
    from nofluke.features.calibration.ready_made import listing, rubric_to_paste

    print(rubric_to_paste(names) if names else listing())


@app.command()
def sample(
    run: RunName = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="A .csv or .xlsx to write.")
    ] = None,
    size: Annotated[
        int,
        typer.Option("--count", "--size", "-n", metavar="N", min=1, help="The most rows, each one output."),
    ] = 60,
    failures: Annotated[
        bool, typer.Option("--failures", help="Take half from those that the judge failed.")
    ] = False,
    uncertain: Annotated[bool, typer.Option("--uncertain", help="Only the uncertain verdicts.")] = False,
    disputed: Annotated[
        bool, typer.Option("--disputed", help="Only those on which people are split.")
    ] = False,
    spoiled: Annotated[
        bool,
        typer.Option("--spoiled", help="Mix in spoiled copies of real answers, at one call each."),
    ] = False,
    check: CheckName = None,
    seed: Annotated[int | None, typer.Option(metavar="N", help="Fixes the draw.")] = None,
    suite: SuiteOption = None,
    profile: Profile = None,
    store: StoreOption = None,
) -> None:
    """Write a blind sheet of a run's outputs for people to label."""

    from nofluke.features.calibration.label_lines import sheet_lines
    from nofluke.features.calibration.sample import Way, sample

    ways: dict[Way, bool] = {
        "oversampled": failures,
        "uncertain": uncertain,
        "disputed": disputed,
        "spoiled": spoiled,
    }
    chosen = [way for way, is_chosen in ways.items() if is_chosen]
    if len(chosen) > 1:
        raise typer.BadParameter("choose one of --failures, --uncertain, --disputed and --spoiled")
    way: Way = chosen[0] if chosen else "random"
    run, suite = run_or_suite(run, suite)
    sheet = _with_judged_suite(
        lambda judged: sample(judged, run, output, way, size, check, seed),
        suite,
        store,
        profile,
        calls=spoiled,
    )
    print(*sheet_lines(sheet, way, _suite_flags(suite, profile, store)), sep="\n")


@app.command()
def labels(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A filled sheet.")],
    rater: Annotated[
        str | None, typer.Option(metavar="NAME", help="For rows that name none. By default, the file's name.")
    ] = None,
    adjudicate: Annotated[
        bool, typer.Option("--adjudicate", help="These verdicts overrule the raters'.")
    ] = False,
    suite: SuiteOption = None,
    profile: Profile = None,
    store: StoreOption = None,
) -> None:
    """Read people's verdicts back from a sheet."""
    from nofluke.features.calibration.label_lines import added_lines
    from nofluke.features.calibration.labels import add_labels

    added = _with_judged_suite(
        lambda judged: add_labels(judged, file, rater, adjudicate=adjudicate), suite, store, profile
    )
    print(*added_lines(added, _suite_flags(suite, profile, store)), sep="\n")


@app.command()
def calibrate(
    by: Annotated[str | None, typer.Option(metavar="FIELDS", help="More case fields to slice on.")] = None,
    probes: Annotated[
        int, typer.Option(metavar="N", min=0, help="Outputs to probe for bias; 0 for none.")
    ] = 20,
    names: Names = None,
    reveal: Annotated[bool, typer.Option("--reveal", help="Show the held-back disagreements too.")] = False,
    suite: SuiteOption = None,
    profile: Profile = None,
    store: StoreOption = None,
    json: Json = None,
) -> None:
    """Run the judge over the labelled outputs. Exit code 1 means that it may not gate."""
    from nofluke.cli.output import deliver_listing
    from nofluke.features.calibration.calibrate import calibrate
    from nofluke.features.calibration.progress.of_suite import progress_of
    from nofluke.features.calibration.progress.render import progress_lines
    from nofluke.features.calibration.render import audit_lines

    async def calibrate_and_advise(judged: "JudgedSuite") -> "Audit":
        audit = await calibrate(judged, by, probes, names, reveal=reveal)
        audit.notes.extend(progress_lines(progress_of(judged), _suite_flags(suite, profile, store)))
        return audit

    findings = _with_judged_suite(calibrate_and_advise, suite, store, profile, json, calls=True)
    deliver_listing(findings, audit_lines(findings, None), json)
    all_may_gate = all(judge.may_gate for judge in findings.judges.values())
    raise typer.Exit(0 if all_may_gate else 1)


@app.command()
def align(
    apply: Annotated[
        bool, typer.Option("--apply", help="Write the proposal that was shown, or else a new one.")
    ] = False,
    model: Annotated[
        str | None, typer.Option(metavar="PROVIDER:MODEL", help="Writes the wording. By default, the judge.")
    ] = None,
    check: CheckName = None,
    suite: SuiteOption = None,
    profile: Profile = None,
    store: StoreOption = None,
    json: Json = None,
) -> None:
    """Propose a better rubric from the labels, and test it. Exit code 1 means that --apply was refused."""
    import shlex

    from nofluke.cli.output import deliver_listing, ready_for_json
    from nofluke.features.calibration.align.command import align
    from nofluke.features.calibration.align.render import alignment_lines

    json = ready_for_json(json)  # before a look at the held-back labels is spent
    aligned = _with_judged_suite(
        lambda judged: align(judged, check, model, apply=apply), suite, store, profile, json, calls=True
    )
    check_flag = f" --check {shlex.quote(check)}" if check else ""
    deliver_listing(aligned, alignment_lines(aligned, check_flag, _suite_flags(suite, profile, store)), json)
    is_refused = apply and any(judge.proposal and not judge.applied for judge in aligned.judges.values())
    raise typer.Exit(1 if is_refused else 0)


@app.command()
def probe(
    run: RunName = None,
    size: Annotated[
        int, typer.Option("--count", "--size", "-n", metavar="N", min=1, help="Outputs for each criterion.")
    ] = 20,
    check: CheckName = None,
    names: Names = None,
    suite: SuiteOption = None,
    profile: Profile = None,
    store: StoreOption = None,
    json: Json = None,
) -> None:
    """Test the judge for bias on a run's outputs, with no labels."""
    from nofluke.cli.output import deliver_listing
    from nofluke.features.calibration.probe import probe
    from nofluke.features.calibration.render import probe_lines

    run, suite = run_or_suite(run, suite)
    findings = _with_judged_suite(
        lambda judged: probe(judged, run, check, size, names), suite, store, profile, json, calls=True
    )
    deliver_listing(findings, probe_lines(findings), json)


@app.command()
def audit(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A table with one answer a row.")],
    human: Annotated[str, typer.Option(metavar="COLS", help="People's verdicts, combined by majority.")],
    judge: Annotated[str, typer.Option(metavar="COLS", help="Judges' verdicts.")],
    swapped: Annotated[
        str | None, typer.Option(metavar="COL", help="The judge's winner, 1 or 2, in the other order.")
    ] = None,
    by: Annotated[str | None, typer.Option(metavar="COL", help="A column to slice on.")] = None,
    categories: Annotated[
        str | None,
        typer.Option(metavar="A,B", help="The possible verdicts. By default, those in the table."),
    ] = None,
    json: Json = None,
) -> None:
    """Compare judges with people in any table of verdicts, with no suite."""
    from nofluke.cli.output import deliver_listing
    from nofluke.features.calibration.audit import audit
    from nofluke.features.calibration.categories.render import category_audit_lines
    from nofluke.features.calibration.render import audit_lines
    from nofluke.features.calibration.result import CategoryAudit

    findings = audit(file, human, judge, swapped, by, categories)
    if isinstance(findings, CategoryAudit):
        lines = category_audit_lines(findings, _MOST_DISAGREEMENTS_SHOWN)
    else:
        lines = audit_lines(findings, _MOST_DISAGREEMENTS_SHOWN)
    deliver_listing(findings, lines, json)
