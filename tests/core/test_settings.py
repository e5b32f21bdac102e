import pytest

from wheellock.core.config.loading import load_config
from wheellock.core.errors import UsageError
from wheellock.core.python import Python

SETTINGS = '[tool.wheellock]\npythons = ["3.10", "3.13t"]  # café\n[tool.wheellock.wheels]\nbats = ["ci/a.bats"]\n'


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_settings_read_the_same_however_they_were_saved(tmp_path, encoding, newline):
    (tmp_path / "pyproject.toml").write_text(SETTINGS, encoding, newline=newline)
    assert load_config(tmp_path).settings.pythons == (Python(3, 10), Python(3, 13, True))


def test_paths_are_relative_to_the_file_even_from_a_subfolder(tmp_path):
    (tmp_path / "pyproject.toml").write_text(SETTINGS, "utf-8")
    (tmp_path / "sub").mkdir()
    assert load_config(tmp_path / "sub").settings.wheels.bats == (tmp_path / "ci/a.bats",)


@pytest.mark.parametrize("boundary", [".git", "pyproject.toml"])
def test_a_nested_project_does_not_take_the_outer_settings(tmp_path, boundary):
    (tmp_path / "wheellock.toml").write_text('pythons = ["3.10"]')
    (tmp_path / "inner").mkdir()
    (tmp_path / "inner" / boundary).touch()
    assert load_config(tmp_path / "inner").file is None


@pytest.mark.parametrize(
    ("content", "line", "words"),
    [
        (b'\npyhtons = ["3.10"]', 2, "Did you mean pythons?"),
        (b"[wheels]\nmax_size = {}", 2, "Did you mean max-size?"),
        (b'[[lock]]\nSource = "a.in"', 2, "Did you mean source?"),
        (b"pythons = [3.10]", 1, "in quotes"),
        (b'pythons = ["three"]', 1, "'three'"),
        (b'[wheels]\nmax-size = { "*" = "big" }', 2, "'big' is not a size"),
        (b"\n\npythons = = 1", 3, "not valid TOML"),
        (b"\n# caf\xe9\n", 2, "UTF-8"),
        (b"a = " + b"[" * 5000, None, "not valid TOML"),
    ],
    ids=range(9),
)
def test_bad_settings_name_the_file_line_and_cause(tmp_path, content, line, words):
    (tmp_path / "wheellock.toml").write_bytes(content)
    with pytest.raises(UsageError) as caught:
        load_config(tmp_path)
    found = caught.value.finding
    assert (found.path, found.line) == (tmp_path / "wheellock.toml", line)
    assert words in f"{found.message} {found.fix}"


def test_settings_in_both_files_are_refused(tmp_path):
    (tmp_path / "pyproject.toml").write_text(SETTINGS, "utf-8")
    (tmp_path / "wheellock.toml").touch()
    with pytest.raises(UsageError, match="both"):
        load_config(tmp_path)
