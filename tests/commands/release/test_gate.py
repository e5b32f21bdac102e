import json
import random
import subprocess
from datetime import UTC, datetime, timedelta

import pytest

from tests.support.binaries import ARCH
from tests.support.dists import build_wheel
from tests.support.programs import needs
from tests.support.trees import write_tree

LINUX, WINDOWS = f"manylinux_2_17_{ARCH}", "win_amd64"
SETTINGS = 'pythons = ["3.11", "3.12"]\n'
ASIDES = ("needless-platform-tag", "description-absent")


def classifiers(*versions):
    return [f"Classifier: Programming Language :: Python :: {version}" for version in versions]


class Project:
    def __init__(self, root, index, wheellock):
        self.root, self.index, self.wheellock = root, index, wheellock
        self.settings()

    def settings(self, more=""):
        write_tree(self.root, {"wheellock.toml": SETTINGS + more})

    def wheel(self, tag="py3-none-any", version="2.0", name="demo", **options):
        return build_wheel(self.root / "dist", name, version, tag, **{"requires_python": ">=3.11", **options})

    def sdist(self, version="2.0", **options):
        file = self.index.sdist("demo", version, **{"requires_python": ">=3.11", **options})
        self.index.remove(file)
        write_tree(self.root, {f"dist/{file.filename}": file.data})

    def lock(self, requirements):
        write_tree(self.root, {"requirements.in": requirements})
        assert self.wheellock("lock").status == 0

    def gate(self, *flags, static=True):
        self.result = self.wheellock("release", "check", "dist", "--format", "json", *["--static"] * static, *flags)
        self.findings = [found for found in self.result.json["findings"] if found["code"] not in ASIDES]
        return self.result.status, [found["code"] for found in self.findings]

    @property
    def message(self):
        return " ".join(found["message"] for found in self.findings)


@pytest.fixture
def project(tmp_path, index, wheellock):
    return Project(tmp_path, index, wheellock)


GREEN = (0, [])


@pytest.mark.parametrize(
    "tags",
    [
        ["py3-none-any"],
        [f"cp311-abi3-{LINUX}", f"cp311-cp311-{WINDOWS}", f"cp312-cp312-{WINDOWS}"],
        [f"cp312-cp312-{LINUX}", "py3-none-any"],
        ["cp311-cp311-macosx_11_0_universal2", "cp312-cp312-macosx_11_0_arm64", "cp312-cp312-macosx_10_13_x86_64"],
    ],
)
def test_a_full_grid_passes(project, tags):
    for tag in tags:
        project.wheel(tag)
    assert project.gate() == GREEN


@pytest.mark.parametrize(
    ("tags", "settings", "words"),
    [
        ([f"cp311-abi3-{LINUX}", f"cp311-cp311-{WINDOWS}"], "", "3.12 on windows-amd64"),
        ([f"cp312-abi3-{WINDOWS}"], "", "3.11 on windows-amd64"),
        ([f"cp311-abi3-{LINUX}"], f'[release]\nplatforms = ["linux-{ARCH}", "macos"]', "3.11 and 3.12 on macos-arm64"),
        (["cp311-abi3-manylinux_2_28_x86_64"], 'platforms = ["manylinux2014_x86_64"]', "on manylinux_2_17_x86_64"),
    ],
)
def test_a_gap_in_the_grid_fails(project, wheellock, tags, settings, words):
    project.settings(settings)
    for tag in tags:
        project.wheel(tag)
    assert project.gate() == (1, ["wheel-missing"])
    assert words in project.message
    assert "MISSING" in wheellock("release", "check", "dist", "--static").stdout


def test_abi3_does_not_serve_a_free_threaded_python(project):
    write_tree(project.root, {"wheellock.toml": 'pythons = ["3.13", "3.13t"]'})
    project.wheel(f"cp313-abi3-{LINUX}", requires_python=">=3.13")
    assert project.gate() == (1, ["wheel-missing"])
    project.wheel(f"cp313-cp313t-{LINUX}", requires_python=">=3.13")
    assert project.gate() == GREEN


def test_each_project_in_the_folder_is_judged_on_its_own(project):
    project.wheel()
    project.wheel(f"cp311-cp311-{LINUX}", "5.0", "plugin")
    assert project.gate() == (1, ["wheel-missing"])
    assert "plugin has no wheel" in project.message


def test_spelling_is_no_disagreement(project):
    project.wheel(f"cp311-abi3-{LINUX}", requires=["A_b>=1,<2", "c; os_name=='nt'"])
    project.wheel(f"cp311-abi3-{WINDOWS}", requires=['c ; os_name == "nt"', "a-b (<2, >=1)"])
    project.sdist(dynamic="['anything']")
    assert project.gate() == GREEN


@pytest.mark.parametrize(
    ("odd", "words"),
    [
        ({"requires": ["helper"]}, "helper"),
        ({"version": "2.1"}, "Version"),
        ({"requires_python": ">=3.11,<4"}, "<4"),
        ({"headers": ["Provides-Extra: gpu"]}, "gpu"),
    ],
)
def test_wheels_that_disagree_fail(project, odd, words):
    project.wheel(f"cp311-abi3-{LINUX}")
    project.wheel(f"cp311-abi3-{WINDOWS}", **odd)
    assert project.gate() == (1, ["metadata-differs"])
    assert words in project.message


def test_the_sdist_must_agree_too(project):
    project.wheel(requires=["helper"])
    project.sdist()
    assert project.gate() == (1, ["metadata-differs"])
    write_tree(project.root, {"dist/demo-2.0.tar.gz": "cut short"})
    assert project.gate() == (1, ["bad-sdist"])


@pytest.mark.parametrize("specifier", [">=3.10", ">=3.11,<3.12", ">=3.12", None])
def test_requires_python_must_match_the_pythons(project, specifier):
    project.wheel(requires_python=specifier)
    status, codes = project.gate()
    assert (status, "requires-python" in codes) == (1, True)


@pytest.mark.parametrize(
    ("versions", "expected"),
    [
        (["3", "3.11", "3.12"], GREEN),
        (["3"], GREEN),
        (["3.11"], (1, ["classifiers"])),
        (["3.10", "3.11", "3.12"], (1, ["classifiers"])),
    ],
)
def test_classifiers_must_match_where_there_are_any(project, versions, expected):
    project.wheel(headers=classifiers(*versions))
    assert project.gate() == expected


@pytest.mark.parametrize(
    ("requires", "expected"),
    [
        ("helper>=1", GREEN),
        ("helper>=2", (1, ["lock-contradicts-wheel"] * 2)),
        ('helper>=2; python_version >= "3.12"', (1, ["lock-contradicts-wheel"])),
        ('helper>=2; os_name == "nt"', GREEN),
        ("other", (0, ["dependency-not-locked"])),
        ('other; extra == "gpu"', GREEN),
    ],
)
def test_locks_must_meet_the_dependencies(project, index, requires, expected):
    index.wheel("helper", "1.0")
    project.lock("helper\n")
    project.wheel(requires=[requires], headers=["Provides-Extra: gpu"])
    assert project.gate() == expected
    assert project.gate("--strict")[0] == bool(expected[1])


def test_the_other_commands_checks_run(project, index):
    helper = index.wheel("helper")
    project.lock("helper\n")
    project.wheel()
    helper.data += b"replaced"
    assert project.gate()[0] == 1
    helper.data = helper.data.removesuffix(b"replaced")
    assert project.gate() == GREEN
    write_tree(project.root, {"pyproject.toml": '[project]\nrequires-python = ">=3.9"\n'})
    project.wheel(files={"demo/__init__.py": "", "demo/A.py": "", "demo/a.py": ""})
    assert {"python-drift", "case-collision"} <= set(project.gate()[1])


def test_forgotten_locks_fail(project):
    project.wheel()
    write_tree(project.root, {"requirements.in": "helper\n"})
    assert project.gate()[0] == 1


@pytest.mark.parametrize(
    ("version", "requires", "settings", "fails"),
    [
        ("2.0", "layers-nightly", "", True),
        ("2.0", "edge", '[nightlies]\nedge = "stable"', True),
        ("2.0", "layers>=3.0rc1", "", True),
        ("2.0.post1", "layers~=3.0.dev0", "", True),
        ("2.0", "layers<3.0a0", "", False),
        ("2.0rc1", "layers-nightly", "", False),
        ("2.0", "beta_only>=0.4b0", '[release]\nallow-prereleases = ["Beta-Only"]', False),
    ],
)
def test_a_final_version_needs_no_prerelease(project, version, requires, settings, fails):
    project.settings(settings)
    project.wheel(version=version, requires=[requires])
    assert project.gate() == ((1, ["prerelease-dependency"]) if fails else GREEN)


@pytest.mark.parametrize(
    ("notes", "passes"),
    [
        ("# Release 2.0.0\n", True),
        ("## [v2.0] - 2025-01-01\r\n", True),
        ("demo 2.0 (today)\r\n================\r\n", True),
        ("# 2.0.1\n# 12.0\n# 2.0rc1\n\nIn 2.0 there will be more.\n", False),
    ],
)
def test_release_notes_need_a_section(project, notes, passes):
    project.settings('[release]\nnotes = "NEWS"')
    write_tree(project.root, {"NEWS": notes})
    project.wheel()
    assert project.gate() == (GREEN if passes else (1, ["notes-missing"]))


def test_a_published_name_must_have_the_same_bytes(project, index):
    index.add(project.wheel())
    assert project.gate() == GREEN
    project.wheel(files={"demo/__init__.py": "changed = True"})
    assert project.gate() == (1, ["already-published"])


@pytest.mark.parametrize(
    ("tag", "options", "codes"),
    [
        (f"cp311-cp311-{LINUX}", {}, []),
        (f"cp310-cp310-{LINUX}", {}, ["python-lost"]),
        (f"cp39-abi3-{LINUX}", {"requires_python": ">=3.11"}, []),
        (f"cp311-cp311-{WINDOWS}", {}, ["platform-lost"]),
        (f"cp311-cp311-{LINUX}", {"files": {"demo/__init__.py": "", "demo_tools.py": ""}}, ["package-lost"]),
        (f"cp311-cp311-{LINUX}", {"files": {"demo/__init__.py": random.Random(0).randbytes(99_999)}}, ["size-jump"]),
    ],
)
def test_losses_since_the_previous_release_are_warnings(project, index, tag, options, codes):
    index.wheel("demo", "0.9", "cp27-none-win32")
    index.wheel("demo", "1.0", tag, **options)
    project.wheel(f"cp311-abi3-{LINUX}")
    assert project.gate() == (0, codes)


def test_an_outage_is_not_a_verdict(project, index):
    project.wheel()
    index.fail(403)
    assert project.gate()[0] == 3


@needs("sha256sum")
def test_records_are_written_only_on_success(project):
    wheel, flags = (
        project.wheel(requires_python=">=3.9"),
        ("--checksums", "dist/SHA256SUMS", "--manifest", "manifest.json"),
    )
    assert project.gate(*flags)[0] == 1
    assert not (project.root / "manifest.json").exists()
    project.wheel()
    project.sdist()
    assert project.gate(*flags) == GREEN
    checked = subprocess.run(["sha256sum", "--check", "SHA256SUMS"], cwd=wheel.parent, capture_output=True, check=True)
    assert checked.stdout.count(b"OK") == 2
    assert [entry["name"] for entry in json.loads((project.root / "manifest.json").read_text())["wheels"]] == [
        wheel.name
    ]


def evidence(project, live):
    """The report of a runner that could load the wheel."""
    report = project.wheellock("verify", "dist", "--static", "--format", "json").json
    report["wheels"][0]["live"] = live
    (project.root / "runner.json").write_text(json.dumps(report), "utf-16")
    return "--evidence", "runner.json"


@pytest.mark.parametrize(
    ("live", "expected"),
    [
        ("passed", GREEN),
        ("failed", (1, ["evidence-failed"])),
        ("skipped", (0, ["not-imported"])),
        ("not-run", (0, ["not-imported"])),
    ],
)
def test_evidence_stands_in_for_live_checks(project, live, expected):
    project.wheel(f"cp311-abi3-{WINDOWS}")
    assert project.gate(*evidence(project, live), static=False) == expected


def test_evidence_for_other_bytes_does_not_count(project, wheellock):
    project.wheel()
    assert wheellock("verify", "dist", "--report", "reports/linux.json").status == 0
    assert project.gate("--evidence", "reports", static=False) == GREEN
    assert "install" not in [check["name"] for check in project.result.json["checks"]]
    project.wheel(files={"demo/__init__.py": "raise SystemError"})
    status, codes = project.gate("--evidence", "reports", static=False)
    assert (status, "evidence-stale" in codes) == (1, True)


def test_what_is_no_report_is_refused(project):
    project.wheel()
    assert project.gate("--evidence", "wheellock.toml") == (2, ["bad-evidence"])


MODELS = {"demo/__init__.py": "", "demo/models/__init__.py": "", "demo/_private.py": ""}


def test_a_module_of_the_previous_release_is_missed(project, index):
    index.wheel("demo", "1.0", files=MODELS, requires_python=">=3.11")
    project.wheel()
    assert project.gate() == (0, ["module-lost"])
    assert project.message.endswith("lacks: demo.models")


def test_a_module_that_the_project_still_has_is_said_once_as_not_packed(project, index):
    index.wheel("demo", "1.0", files=MODELS, requires_python=">=3.11")
    write_tree(project.root / "src", MODELS)
    project.wheel()
    assert project.gate() == (0, ["module-not-packed"])
    assert project.gate("--ignore", "module-not-packed:demo._*") == (0, ["module-not-packed"])
    assert "_private" not in project.message


@pytest.mark.parametrize("stated", [">=3.11", None])
def test_no_python_is_lost_that_the_previous_release_did_not_promise(project, index, tmp_path, stated):
    index.add(build_wheel(tmp_path / "old", version="1.0", requires_python=stated))
    project.wheel()
    assert project.gate() == GREEN


@pytest.mark.parametrize(
    ("days", "settings", "expected"),
    [(13, "", GREEN), (15, "", (1, ["release-closed"])), (15, "wheels.pypi = false", GREEN)],
)
def test_pypi_takes_no_new_file_for_an_old_release(project, index, tmp_path, days, settings, expected):
    uploaded = (datetime.now(UTC) - timedelta(days)).isoformat()
    index.add(build_wheel(tmp_path / "old", version="2.0", tag="py3-none-win32"), uploaded=uploaded)
    project.settings(settings)
    project.wheel(f"py3-none-{WINDOWS}")
    assert project.gate() == expected


def test_a_python_can_be_absent_from_one_platform(project):
    project.wheel(f"cp312-cp312-{WINDOWS}")
    project.wheel(f"cp312-cp312-{LINUX}")
    project.settings('[release]\nabsent = { windows-amd64 = ["3.11"] }')
    assert project.gate() == (1, ["wheel-missing"])
    assert "on linux" in project.message
    assert project.gate("--ignore", "wheel-missing:*3.11 on linux*") == GREEN
    project.settings('[release]\nabsent = { amiga = ["3.11"] }')
    assert project.gate()[0] == 2


@pytest.mark.parametrize(
    ("settings", "flags"),
    [
        ('[release]\nignore = [{ code = "prerelease-dependency", pattern = "lib*", reason = "no stable one" }]', ()),
        ('[release]\nignore = ["prerelease-dependency:lib* # no stable one"]', ()),
        ("", ("--ignore", "prerelease-dependency:lib* # no stable one")),
    ],
)
def test_a_waiver_has_a_pattern_and_a_reason(project, settings, flags):
    project.settings(settings)
    project.wheel(requires=["lib>=1a1", "other>=1a1"])
    assert project.gate(*flags) == (1, ["prerelease-dependency"])
    project.wheel(requires=["lib>=1a1"])
    assert project.gate(*flags, "--strict", "--manifest", "manifest.json") == GREEN
    assert all(check["status"] != "failed" for check in project.result.json["checks"])
    assert json.loads((project.root / "manifest.json").read_text())["waived"][0]["reason"] == "no stable one"


def test_the_findings_of_other_commands_can_be_waived_but_not_an_outage(project, index):
    project.wheel()
    write_tree(project.root, {"pyproject.toml": '[project]\nrequires-python = ">=3.9"\n'})
    assert project.gate("--ignore", "python-drift:pyproject.toml") == GREEN
    index.fail(403)
    status, codes = project.gate("--ignore", "python-drift")
    assert status == project.gate("--ignore", "python-drift", "--ignore", codes[0])[0] == 3


def test_a_waiver_that_matches_nothing_is_reported_unless_its_check_did_not_run(project):
    project.wheel()
    assert project.gate("--ignore", "litter") == (0, ["waiver-unused"])
    assert project.gate("--ignore", "import-failed", "--ignore", "not-imported") == GREEN


def test_one_lock_for_two_pythons_is_judged_for_each(project, index):
    index.wheel("helper", "1.0")
    index.wheel("helper", "2.0", requires_python=">=3.12")
    project.settings('[[lock]]\noutput = "requirements.txt"\nhashes = false\n')
    project.lock("helper\n")
    project.wheel(requires=["helper"])
    assert project.gate("--manifest", "manifest.json", static=False) == GREEN
    project.wheel(requires=["helper<2"])
    assert project.gate() == (1, ["lock-contradicts-wheel"])
    assert "helper==2.0" in project.message


def test_the_lock_of_an_example_that_uses_an_earlier_release_only_warns(project, index):
    index.wheel("helper", "1.0")
    index.wheel("demo", "1.0", requires=["helper"], requires_python=">=3.11")
    project.lock("demo\n")
    project.wheel(requires=["helper>=2"])
    assert project.gate() == (0, ["lock-contradicts-wheel"] * 2)


def test_without_pythons_the_classifiers_still_ask_for_a_floor(project):
    (project.root / "wheellock.toml").write_text("")
    project.wheel(requires_python=None, headers=classifiers("3.11", "3.12"))
    assert project.gate() == (0, ["no-pythons", "requires-python"])


def test_the_rules_that_are_not_set_up_show_only_under_verbose(project):
    project.wheel()
    plain, verbose = (
        project.wheellock("release", "check", "dist", "--static", *flags).stdout for flags in ([], ["-v"])
    )
    assert plain.startswith("demo 2.0\n")
    assert ("release.notes" in plain, "release.notes" in verbose) == (False, True)
