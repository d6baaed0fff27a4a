"""Variations and what `nofluke mutate` found, in the reports that are text."""

import dataclasses
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt
from rich.cells import cell_len

from nofluke.features.stored_runs.redraw import redraw_report
from nofluke.render.junit import junit
from nofluke.render.listing import text_lines
from nofluke.render.markdown import markdown
from nofluke.render.mutation_lines import mutation_lines, prompt_rules_lines
from nofluke.render.notebook import notebook_html
from nofluke.render.terminal import summary
from nofluke.render.variation_lines import variation_listings
from tests.derived import UNCHANGED, UNTESTED, mutation, prompt_rules, with_results, worse

HOSTILE = "\x1b[2J<img src=x> ![a](http://a.test) @all\n# `x` ]]>"


@pytest.fixture
def report(project):
    project.suite().run()
    return redraw_report(None, project.folder, store=None, reveal=False)


def section(report, variations):
    return summary(with_results(report, variations)).split("\nVariations\n")[1].split("\n\n")[0].splitlines()


def test_the_listing_goes_from_the_survivors_to_the_notes():
    assert mutation_lines(mutation()) == [
        "1 of 3 broken versions would still ship",
        "  Run r1, with the checks and gates of 2026-01-31; 0 calls of a target.",
        "",
        "Would still ship",
        "  wrong_number  A number is wrong. 20 spoiled trials passed every check.",
        "    case      returns",
        "    original  Within 30 days.",
        "    spoiled   Within 41 days.",
        "    add       - has_number: 30",
        "              Add it.",
        "",
        "Caught",
        "  empty    20 of 20 spoiled trials failed contains",
        "  cut_off  3 of 20 spoiled trials failed contains; INCONCLUSIVE",
        "",
        "Left out",
        "  These change no trial of this run, and are not counted: no_documents.",
        "",
        "Notes",
        "  One note.",
    ]


def test_no_survivor_is_said_to_ship_where_the_run_itself_does_not():
    lines = mutation_lines(dataclasses.replace(mutation(), unspoiled_decision="hold"))
    assert lines[0] == "The run is HOLD even unspoiled, and 1 of 3 broken versions would do no worse"
    assert "ship" not in "".join(lines)


def test_a_late_difference_is_shown_and_the_line_to_add_stays_whole():
    found = mutation(add=f"- contains: {'word ' * 40}end")
    survivor = found.mutants[1]
    example = dataclasses.replace(
        survivor.example, original="很长" * 99 + "30天", spoiled="很长" * 99 + "41天"
    )
    found.mutants[1] = dataclasses.replace(survivor, example=example)
    lines = mutation_lines(found, width=60)
    assert [line[-3:] for line in lines if "很" in line] == ["30天", "41天"]
    assert [line for line in lines if cell_len(line) > 60] == [f"    add       {survivor.add}"]


def test_a_long_answer_that_is_cut_off_is_shown_where_it_stops():
    found = mutation()
    survivor = found.mutants[1]
    kept = "Opening. " + "word " * 60 + "last kept"
    example = dataclasses.replace(survivor.example, original=f"{kept} and lost", spoiled=kept)
    found.mutants[1] = dataclasses.replace(survivor, example=example)
    assert sum("last kept" in line for line in mutation_lines(found, width=60)) == 2


def test_the_rules_that_no_case_notices_come_first():
    text = "\n".join(prompt_rules_lines(prompt_rules()))
    parts = [
        "3 rules left out of the prompt of bot: 1 not noticed, 1 not established, 1 noticed",
        "Either the suite does not test them, or the prompt does not need them.",
        '"Be polite."\n    without it  0 points (−4 to +4) in 90 trials',
        '"Answer in German."\n    without it  not tried',
        "−50 points (−70 to −30) in 20 trials; fell on returns",
    ]
    assert sorted(parts, key=text.index) == parts


def test_variations_that_showed_nothing_share_a_line_that_claims_nothing(report):
    variations = {
        "upper_case": UNCHANGED,
        "typos": worse(),
        "greeting": dataclasses.replace(UNCHANGED, low=-0.08),
        "lower_case": dataclasses.replace(UNTESTED, note="It changes no case."),
    }
    assert section(report, variations) == [
        "  typos  worse: −12 points (−20 to −4); 78% against 90% as written, on 30 cases; most on late, lost",
        "    written  Where is my parcel? → shipping",
        "    varied   Where is my pracel? → billing",
        "    why      wrong",
        "  Such a drop holds a release only if it fails a `max_variation_drop` gate.",
        "  No change found with upper_case, greeting; a drop of up to 8 points is not ruled out.",
        "  Not tested: lower_case. It changes no case.",
    ]


def test_many_sensitive_variations_still_fit_a_screen(report):
    assert len(section(report, {f"kind{number}": worse() for number in range(20)})) <= 20


def test_wide_letters_keep_the_columns_and_the_answer(report):
    varied = with_results(report, {"方言": worse("包裹" * 80, "账单"), "größe": worse()})
    lines = text_lines(variation_listings(varied, 3, 3), width=60)
    assert {cell_len(line.partition("worse")[0]) for line in lines if "worse" in line} == {9}
    assert max(map(cell_len, lines)) <= 60
    assert any(line.endswith("… → 账单") for line in lines)


def test_users_text_stays_text_and_a_ship_stays_green(report):
    found = {"mutation": mutation(HOSTILE, add=HOSTILE), "prompt_rules": [prompt_rules(HOSTILE)]}
    hostile = with_results(report, {HOSTILE: worse(HOSTILE, HOSTILE)}, **found)

    for text in (summary(hostile), "\n".join(mutation_lines(hostile.mutation)), junit(hostile)):
        assert ("\x1b" in text, "\n# " in text, "\\x1b[2J" in text) == (False, False, True)
    assert "&lt;img" in notebook_html(hostile)
    assert "<img" not in notebook_html(hostile)

    page = MarkdownIt().render(markdown(hostile))
    assert [tag for tag in ("<img", "<a ", "<h1") if tag in page] == []
    assert page.count("<code>") == 1
    assert "(http://a.test) @all\\n# `x` ]]&gt;</code>" in page  # the line to add, as it must be pasted

    root, plain = (ElementTree.fromstring(junit(each)) for each in (hostile, report))
    assert root.attrib == plain.attrib
    assert root.attrib["failures"] == root.attrib["errors"] == "0"
    for said in ("worse: −12 points", "1 of 3 broken versions", "1 not noticed"):
        assert all(said in text for text in ("".join(root.itertext()), summary(hostile), page))
