import pytest
from hypothesis import given
from hypothesis import strategies as st

from wheellock.wheels.verify.live.bats import parse_tap

pytestmark = pytest.mark.posix

MIXED = r"""
@test "has the wheel" {
  [ -f "$WHEEL" ] && [ "$WHEEL" = "$TF_WHEEL" ] && [[ "$WHEEL" = /* ]]
  python -c 'import demo; assert "site-packages" in demo.__file__'
  echo '# a remark' >&3
  [[ "$(pip --version)" = *"$VIRTUAL_ENV"* ]]
}
@test "adds <up> & \"more\"" {
  printf 'expected 3, got 4 \033[1m\377\nok 9 forged\n'
  false
}
@test "uses the GPU" { skip "no GPU here"; }
"""
# The shape of the suites that TensorFlow's release script ran.
OWN_VENV = """
setup_file() { export VENV="$BATS_FILE_TMPDIR/venv"; }
@test "is installable" {
  python3 -m venv "$VENV"
  source "$VENV/bin/activate"
  python3 -m pip install "$TF_WHEEL"
}
@test "is importable" {
  source "$VENV/bin/activate"
  python3 -c 'import demo, sys, os; assert sys.prefix == os.environ["VENV"]'
}
"""


@pytest.fixture
def suite(verify, tmp_path):
    def run(text, **options):
        (tmp_path / "my suite.bats").write_text(text)
        return verify("--bats", "my suite.bats", **options)

    return run


def test_each_test_becomes_a_check(suite, tmp_path):
    (tmp_path / "demo.py").touch()
    result = suite(MIXED)
    passed, failed, skipped = (check for name, check in result.checks.items() if name.startswith("bats"))
    assert (result.status, result.codes) == (1, ["bats-failed"])
    assert (passed["name"], passed["status"]) == ("bats my suite.bats: has the wheel", "passed")
    assert passed["seconds"] > 0
    assert passed["output"] == "a remark"
    assert "expected 3, got 4" in failed["output"]
    assert "adds <up> &" in result.messages
    assert (skipped["status"], skipped["reason"]) == ("skipped", "no GPU here")


def test_the_text_report_has_the_name_and_output_of_a_failed_test(suite, wheellock):
    suite('@test "sums" { echo "expected 3"; false; }')
    result = wheellock("verify", "my dist", "--bats", "my suite.bats")
    assert result.status == 1
    assert "sums" in result.stdout
    assert "| expected 3" in result.stdout


def test_the_summary_does_not_call_a_skip_a_pass(suite):
    assert suite('@test "later" { skip; }').json["summary"] == "1 wheel passed every check that ran."


def test_a_suite_can_make_its_own_environment(suite):
    result = suite(OWN_VENV)
    assert (result.status, result.live) == (0, ["passed"]), result.checks


def test_a_suite_that_runs_auditwheel_gets_it(suite, index):
    index.wheel("auditwheel", files={"auditwheel.py": ""})
    assert suite('@test "is compliant" {\n  python3 -m auditwheel show "$TF_WHEEL"\n}').status == 0


@pytest.mark.parametrize(
    ("text", "codes"),
    [
        ("# nothing yet\n", {"bats-empty"}),
        ('@test "open" {\n  if\n', {"bats-incomplete", "bats-failed"}),
        ('setup_file() { false; }\n@test "never" { true; }\n', {"bats-failed"}),
        ('@test "quick" { true; }\n@test "slow" { sleep 600; }\n', {"bats-incomplete"}),
    ],
)
def test_a_suite_that_does_not_run_fails(suite, text, codes):
    result = suite(text, settings=f"bats-timeout = {2 if 'sleep' in text else 60}")
    assert result.status == 1
    assert set(result.codes) <= codes


def test_a_missing_bats_exits_3_and_says_how_to_get_it(suite):
    result = suite('@test "fine" { true; }', settings='bats-program = "absent"')
    assert (result.status, result.codes, result.checks["import demo"]["status"]) == (3, ["no-bats"], "passed")
    assert "apt install bats" in result.json["findings"][0]["fix"]


@given(st.lists(st.tuples(st.text(st.characters(exclude_characters="\n")), st.booleans(), st.integers(0, 10**6))))
def test_any_name_survives_the_parser(tests):
    lines = [f"{'not ' * failed}ok 1 {name} in {time}ms\n# ok 2 {name}\n" for name, failed, time in tests]
    parsed = [(test.name, test.failed, round(test.seconds * 1000)) for test in parse_tap("1..3\n" + "".join(lines))]
    assert parsed == tests
