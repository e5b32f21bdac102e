import pytest

from tests.support.dists import build_wheel


@pytest.fixture
def verify(wheellock, tmp_path):
    """Build dist/demo with ``code`` as its __init__.py, verify the folder, and see that nothing is left behind."""

    def run(*flags, code="", files=(), settings=None, env=(), **wheel):
        build_wheel(tmp_path / "my dist", files={"demo/__init__.py": code, **dict(files)}, **wheel)
        if settings:
            (tmp_path / "wheellock.toml").write_text(f"[wheels]\n{settings}\n")
        (temporary := tmp_path / "tmp dir").mkdir(exist_ok=True)
        result = wheellock("verify", "my dist", "--format", "json", *flags, env={"TMPDIR": temporary, **dict(env)})
        assert not list(temporary.iterdir())
        result.checks = {check["name"]: check for check in result.json["checks"]}
        result.messages = "\n".join(finding["message"] for finding in result.json["findings"])
        result.live = [wheel["live"] for wheel in result.json.get("wheels", ())]
        return result

    return run
