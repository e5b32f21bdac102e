import json
from pathlib import Path

import junitparser
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from wheellock.core.findings import error, note, warning
from wheellock.core.report import Report, Table
from wheellock.report.formats import FORMATS, render
from wheellock.report.view import View

VIEW = View("wheellock verify")
PIECES = [
    "<b>",
    "&amp;",
    "|",
    "`",
    "```",
    "\n",
    "\r",
    "::error::x",
    "\n::warning::",
    "%0A",
    "[a](b)",
    "*a*",
    "_a_",
    "\x00",
]
HOSTILE = st.lists(st.sampled_from([*PIECES, "\x1b[2J", "\udcff", "é", "]]>", "# ", "a"]), min_size=1).map("".join)


def report_with(text):
    report = Report(summary=f"s{text}", tables=[Table(f"t{text}.", ["a", "b"], [[text, text]])])
    report.judge("failing", text, [error("bad", text, Path("file"), 3, text)], output=text)
    report.judge("passing", text)
    report.skip("skipped", text, text)
    report.unable("unable", text, error("down", text))
    return report


@given(HOSTILE)
def test_junit_parses_and_counts_each_outcome(text):
    (suite,) = junitparser.JUnitXml.fromstring(render(report_with(text), "junit", VIEW).encode())
    assert (suite.tests, suite.failures, suite.errors, suite.skipped) == (4, 1, 1, 1)
    assert [case.is_passed for case in suite] == [False, True, False, False]


@pytest.mark.parametrize(("strict", "failures"), [(False, 0), (True, 1)])
def test_junit_fails_exactly_when_the_report_does(strict, failures):
    part = Report()
    part.judge("litter", "a.whl", [warning("litter", "junk")])
    whole = Report(strict=strict)
    whole.absorb(part)
    assert junitparser.JUnitXml.fromstring(render(whole, "junit", VIEW).encode()).failures == failures


@given(HOSTILE)
def test_github_obeys_only_our_commands(text):
    commands, resume = [], None
    for line in render(report_with(text), "github", VIEW).replace("\r", "\n").split("\n"):
        if resume:
            resume = None if line == resume else resume
        elif line.startswith("::stop-commands::"):
            resume = f"::{line.split('::')[2]}::"
        elif line.lstrip().startswith("::"):
            commands.append(line.split("::")[1])
    assert (commands, resume) == (["error file=file,line=3,title=bad", "error title=down"], None)


def test_annotations_are_placed_from_the_repository_root(tmp_path, monkeypatch):
    monkeypatch.setenv("GITHUB_WORKSPACE", str(tmp_path))
    report = Report(findings=[note("seen", "50%\nof it", tmp_path / "sub/a,b.in", 2)])
    assert render(report, "github", VIEW).startswith("::notice file=sub/a%2Cb.in,line=2,title=seen::50%25%0Aof it\n")


@given(HOSTILE)
def test_markdown_has_the_same_structure_whatever_the_text(text):
    def structure(text):
        tokens = MarkdownIt().enable("table").parse(render(report_with(f"x{text}x"), "markdown", VIEW))
        inline = [child for token in tokens for child in token.children or [] if child.content != "<br>"]
        return [token.type for token in (*tokens, *inline) if token.type != "text"]

    assert structure(text) == structure("plain")


@pytest.mark.parametrize("name", FORMATS)
def test_no_format_shows_a_password(name):
    report = report_with("https://me:hunter2@host.test/")
    report.data = {"indexes": [{"url": "https://me:hunter2@host.test/"}]}
    output = render(report, name, VIEW)
    assert "hunter2" not in output
    assert "host.test" in output


def test_json_follows_the_contract():
    document = json.loads(render(report_with("x"), "json", VIEW))
    assert (document["schema"], document["ok"]) == (1, False)
    assert document["findings"][0] == dict(code="bad", severity="error", message="x", path="file", line=3, fix="x")  # noqa: C408


def test_repeats_are_folded_unless_verbose():
    report = Report(findings=[error("stale", f"member {n}", Path("a.whl")) for n in range(30)])
    assert "and 25 more" in render(report, "text", VIEW)
    assert "member 29" in render(report, "text", View("wheellock", verbose=True))


def test_a_wide_table_fits_a_terminal_and_loses_nothing():
    cells = [f"1.{n}.0" for n in range(20)]
    report = Report(tables=[Table("Pins", ["package", *(f"3.{n}" for n in range(20))], [["numpy", *cells]])])
    output = render(report, "text", View("wheellock", width=80))
    assert max(map(len, output.splitlines())) <= 80
    assert set(cells) <= set(output.split())


def on_a_terminal(**parts):
    return render(Report(**parts), "text", View("wheellock", width=80)).splitlines()


def test_a_wide_table_stays_one_table_with_its_prose_under_each_row():
    reason = "requirements/base.in:12 has numpy<2,>=1.23.5; numba needs numpy<2.4"
    rows = [[name, "1.26.4", "requirements/lock.txt", "", reason * (name == "b")] for name in "abc"]
    lines = on_a_terminal(tables=[Table("Outdated", ["package", "locked", "locks", "notes", "held by"], rows)])
    assert lines[:2] == ["Outdated; locks: requirements/lock.txt", "package  locked"]
    assert lines[3:] == ["a        1.26.4", "b        1.26.4", f"  held by: {reason}", "c        1.26.4"]


def test_a_terminal_breaks_no_command_and_no_part_of_a_wheels_name():
    wheel = Path("dist/pyroaring-1.2.0-cp311-cp311-manylinux_2_24_x86_64.manylinux_2_28_x86_64.whl")
    command = "`wheellock lock --upgrade-package 'numpy>=2' --upgrade-package 'scipy>=1.13'`"
    lines = on_a_terminal(findings=[error("a", "one", wheel, fix=f"Run {command}."), error("b", "two", wheel)])
    assert lines[:2] == [
        "error: dist/pyroaring-1.2.0-cp311-cp311-",
        "    manylinux_2_24_x86_64.manylinux_2_28_x86_64.whl: one [a]",
    ]
    assert lines[-2:] == [f"    {command}.", "error: same file: two [b]"]


def test_one_long_cell_does_not_split_a_table():
    rows = [
        ["a" * 18, "1" * 16, "2" * 16, "3" * 16, "3.12 on arm"],
        *([f"p{n}", "1", "2", "3", "all"] for n in range(9)),
    ]
    lines = on_a_terminal(tables=[Table("Outdated", ["package", "locked", "fits", "newest", "locks"], rows)])
    assert lines[1] == "package  locked  fits  newest  locks"
    assert (max(map(len, lines)) <= 80, "" in lines) == (True, False)
