"""Real packages, installed by the real uv through the gateway."""

import urllib.error
import urllib.request

import pytest
from packaging.version import Version

from wheellock.core.errors import CannotRunError, InputError
from wheellock.core.progress import Progress
from wheellock.index.installer import Installer, tool_environment
from wheellock.index.policy import IndexPolicy, IndexSource
from wheellock.index.session import IndexSession
from wheellock.system.environments import create_environment
from wheellock.system.interpreters import own_interpreter
from wheellock.system.pip_settings import PipSettings
from wheellock.system.process import run

PASSWORD = "hunter2-hunter2"


def policy(*urls, ties=None, pip=None):
    tied = {name: IndexSource(url) for name, url in (ties or {}).items()}
    return IndexPolicy(tuple(map(IndexSource, urls)), (), tied, pip or PipSettings())


@pytest.fixture
def install(tmp_path_factory):
    """One run, into a new environment. Gives what `app.WHO` is there, or uv's complaint."""

    def install(sources, requirement="app", **options):
        environment = create_environment(own_interpreter(), tmp_path_factory.mktemp("environment"))
        with IndexSession(Progress()) as session:
            installer = Installer(session.client(sources), **options)
            if "://" in requirement:
                requirement = f"app @ {installer.local_address(requirement)}"
            done = installer.install(environment, [requirement])
        return run([environment.python, "-c", "import app; print(app.WHO)"]).output if done.ok else done.output

    return install


def app(index, who, version="1.0", **options):
    return index.wheel("app", version, files={"app.py": f"WHO = {who!r}"}, **options)


def test_the_policy_decides_where_a_package_comes_from(install, index, make_index):
    private = make_index(login=("me", PASSWORD))
    app(private, "private", requires=["lib"]), app(index, "public", "9.0"), index.wheel("lib")
    url = private.url_with(f"me:{PASSWORD}")
    assert install(policy(url, index.url)) == "private"
    assert install(policy(index.url, ties={"app": url})) == "private"
    assert install(policy(url, index.url), pins={"app": Version("9.0")}) == "public"


def test_yanked_and_withheld_files_are_passed_over(install, index):
    app(index, "old"), app(index, "withheld", "2.0"), app(index, "yanked", "3.0", yanked=True)
    assert install(policy(index.url), allow=lambda file: "2.0" not in file.filename) == "old"
    assert install(policy(index.url), "app==3.0") == "yanked"


def test_the_cache_works_between_runs_but_never_for_other_bytes(install, index):
    app(index, "first")
    assert install(policy(index.url)) == "first"
    index.requests.clear()
    assert install(policy(index.url)) == "first"
    assert not index.downloads()
    app(index, "replaced")
    assert install(policy(index.url)) == "replaced"
    index.digest = None
    for who in ("unhashed", "unhashed again"):
        app(index, who)
        assert install(policy(index.url)) == who


def test_a_refusal_and_wrong_bytes_are_our_own_errors(install, index):
    app(index, "app").advertised = "0" * 64
    with pytest.raises(InputError, match="has sha256"):
        install(policy(index.url))
    index.fail(401)
    with pytest.raises(CannotRunError, match="answered 401"):
        install(policy(index.url))


def test_a_url_is_downloaded_for_uv(install, index):
    index.login = ("me", PASSWORD)
    url = index.url_of(app(index, "by address")).replace("://", f"://me:{PASSWORD}@")
    assert install(policy(), url) == "by address"


def test_the_gateway_serves_only_those_who_hold_its_key(index):
    app(index, "app")
    with IndexSession(Progress()) as session, Installer(session.client(policy(index.url))).mounted() as mount:
        with pytest.raises(urllib.error.HTTPError, match="401") as refusal:
            urllib.request.urlopen(f"http://{mount.url.partition('@')[2]}/app/")
        refusal.value.close()
    assert not index.requests


def test_a_tool_is_installed_once_from_the_machines_index(index, make_index):
    own = make_index()
    index.wheel("some-tool"), index.fail(401)

    def environment():
        with IndexSession(Progress()) as session:
            client = session.client(policy(own.url, pip=PipSettings(index_url=index.url)))
            return tool_environment(client, own_interpreter(), ["some-tool==1.0"])

    with pytest.raises(CannotRunError):
        environment()
    index.heal()
    first = environment()
    index.fail(401)
    assert environment() == first
    assert run([first.python, "-c", "import some_tool"]).ok
    assert not own.requests
