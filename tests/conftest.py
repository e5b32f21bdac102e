import contextlib
import os
import signal
import sys

import pytest
from hypothesis import HealthCheck, settings

from tests.support.command import run_wheellock
from tests.support.index import Index
from tests.support.locking import OWN, Project
from wheellock.core.python import Python
from wheellock.system.interpreters import find_interpreter

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

# A shell's background job ignores interrupts, and so would each command that a test means to interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)

AMBIENT = ("PIP_", "UV_", "AUDITWHEEL_", "GITHUB_", "SOURCE_DATE_EPOCH", "CUSTOM_COMPILE_", "REQUIREMENTS_FILE_")


def pytest_runtest_setup(item):
    if sys.platform == "win32" and item.get_closest_marker("posix"):
        pytest.skip("needs a POSIX host")


@pytest.fixture(scope="session", autouse=True)
def isolated(tmp_path_factory):
    """No test sees this machine's pip settings or cache, and one that names no index finds an empty one."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(AMBIENT)]:
            patch.delenv(name)
        patch.setenv("PIP_CONFIG_FILE", os.devnull)
        patch.setenv("PIP_DISABLE_PIP_VERSION_CHECK", "1")
        patch.setenv("PIP_INDEX_URL", tmp_path_factory.mktemp("empty-index").as_uri())
        patch.setenv("WHEELLOCK_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture
def wheellock(tmp_path):
    """Run the installed command, in ``tmp_path`` unless ``cwd`` says otherwise."""
    return lambda *arguments, cwd=tmp_path, env=None: run_wheellock(*arguments, cwd=cwd, env=env)


@pytest.fixture
def make_index():
    """Start loopback indexes, with the options of ``Index``."""
    with contextlib.ExitStack() as started:
        yield lambda **options: started.enter_context(contextlib.closing(Index(**options)))


@pytest.fixture
def index(make_index, monkeypatch):
    """An empty loopback index, which is also pip's and so wheellock's default for the test."""
    index = make_index()
    monkeypatch.setenv("PIP_INDEX_URL", index.url)
    return index


@pytest.fixture
def project(tmp_path, index):
    return Project(tmp_path)


@pytest.fixture(params=["uv", "pip-tools"])
def either(request, tmp_path, index):
    """A project under each resolver."""
    return Project(tmp_path, request.param)


@pytest.fixture
def other_python():
    candidates = (Python(3, minor) for minor in range(9, 15) if minor != OWN.minor)
    return next((each for each in candidates if find_interpreter(each)), None) or pytest.skip("needs a second Python")
