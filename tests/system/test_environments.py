import pytest

from wheellock.core.errors import CannotRunError
from wheellock.system.environments import cached_environment
from wheellock.system.interpreters import own_interpreter
from wheellock.system.parallel import map_parallel
from wheellock.system.pip_settings import PipSettings
from wheellock.system.process import run


def test_a_cached_environment_is_made_once_and_a_failure_is_not_kept(index, tmp_path):
    settings = PipSettings(index_url=index.url, find_links=(str(tmp_path / "absent"),))
    with pytest.raises(CannotRunError, match="some-tool"):
        cached_environment(own_interpreter(), ["some-tool==1.0"], settings)
    index.wheel("some-tool")
    first, second = map_parallel(lambda _: cached_environment(own_interpreter(), ["some-tool==1.0"], settings), "ab")
    index.fail(503)
    assert first == second == cached_environment(own_interpreter(), ["some-tool==1.0"], settings)
    assert run([first.python, "-c", "import some_tool"]).ok
