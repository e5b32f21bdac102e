import socket
import ssl
import subprocess
import sys

import pytest
import trustme

from tests.support.command import WHEELLOCK, environment
from tests.support.dists import build_wheel
from tests.support.locking import said
from tests.support.programs import needs_certificate_store

PASSWORD = "hunter2-hunter2"


@pytest.fixture
def private(make_index, index, tmp_path):
    """An extra index with app 1.0, while the main one has an app 9.0."""
    private = make_index()
    private.wheel("app", "1.0", requires=["lib"]), index.wheel("app", "9.0"), index.wheel("lib")
    (tmp_path / "requirements.in").write_text("app\n")
    return private


def test_the_first_index_that_has_a_name_supplies_it(either, private):
    result = either.lock("--extra-index-url", private.url)
    assert either.pins() == {"app": "1.0", "lib": "1.0"}
    assert "versions up to 9.0" in said(result, "index-collision")
    assert private.url in said(result, "index-collision")


def test_other_bytes_for_the_same_version_are_reported(project, private, index):
    index.wheel("app", "1.0")
    assert "different bytes" in said(project.lock("--extra-index-url", private.url), "index-collision")
    assert project.hashes("app") == {file.sha256 for file in private.files["app"].values()}


def test_a_package_can_be_tied_to_one_index(project, private, index):
    project.write(f'[index]\nextra-urls = ["{private.url}"]\npackages = {{ App = "{index.url}" }}\n', "wheellock.toml")
    assert project.lock().codes == []
    assert project.pins() == {"app": "9.0"}
    assert not private.requests


@pytest.mark.parametrize("status", [401, 403, 500])
def test_a_failing_index_never_lets_the_public_package_in(either, private, status):
    private.fail(status, path="/app/")
    result = either.lock("--extra-index-url", private.url, status=3)
    assert f"answered {status}" in result.json["findings"][0]["message"]
    assert not either.path().exists()


def test_a_refusal_leaves_a_pinned_lock_alone(project, private):
    project.lock("--extra-index-url", private.url)
    private.fail(403)
    project.lock("--extra-index-url", private.url, "-U", status=3)
    assert project.pins()["app"] == "1.0"


def test_an_index_may_be_marked_as_answering_403_for_absent_names(project, private):
    private.absent = 403
    assert "forbidden-means-absent" in said(project.lock("--extra-index-url", private.url, status=3), "index-refused")
    project.write(f'[index]\nforbidden-means-absent = ["{private.url}/"]\n', "wheellock.toml")
    project.lock("--extra-index-url", private.url)
    assert project.pins() == {"app": "1.0", "lib": "1.0"}


def test_passing_faults_are_retried(project, index):
    for name, status in {"a": 429, "b": 500, "c": 503, "d": 0}.items():
        index.wheel(name), index.fail(status, times=1, path=f"/{name}/"), index.fail(status, times=1, path=f"/{name}-")
    project.write("a\nb\nc\nd\n")
    project.lock()
    assert len(project.pins()) == 4


def test_an_index_that_gives_out_mid_run_is_fatal(project, index):
    index.wheel("app", "1.0"), index.wheel("app", "2.0"), index.fail(429, path="app-2.0")
    project.write("app\n")
    assert "429" in said(project.lock(status=3), "index-down")


@pytest.mark.parametrize("way", ["flag", "input", "variable", "pip.conf", "netrc", "placeholder"])
def test_credentials_work_and_never_show(project, index, way):
    index.login = ("me", PASSWORD)
    index.wheel("app")
    url, placeholder = index.url_with(f"me:{PASSWORD}"), index.url_with("me:${TOKEN}")
    line = {"input": f"--index-url {url}\n", "placeholder": f"-i {placeholder}\n"}.get(way, "")
    project.write(f"{line}app\n")
    env = {
        "variable": {"PIP_INDEX_URL": url},
        "pip.conf": {
            "PIP_INDEX_URL": None,
            "PIP_CONFIG_FILE": project.write(f"[global]\nindex-url = {url}", "pip.conf"),
        },
        "netrc": {"NETRC": project.write(f"machine 127.0.0.1 login me password {PASSWORD}", "netrc")},
        "placeholder": {"TOKEN": PASSWORD},
    }.get(way)
    result = project.lock(*["-i", url] * (way == "flag"), env=env)
    assert PASSWORD not in result.output + project.path().read_text()
    kept = {"input": f"--index-url {index.url}\n", "placeholder": f"--index-url {placeholder}\n"}.get(way, "app==")
    assert project.body().startswith(kept)


def test_a_placeholder_in_a_url_stays(project, index):
    index.login = ("me", PASSWORD)
    url = index.url_of(index.wheel("app")).replace("://", "://me:${TOKEN}@")
    project.write(f"app @ {url}\n")
    assert project.lock(status=2).codes == ["unset-variable"]
    project.lock(env={"TOKEN": PASSWORD})
    assert project.body().startswith(f"app @ {url} ")


def test_a_token_in_the_path_is_not_shown(project, index):
    project.write("app\n")
    index.fail(401)
    assert "a1b2c3d4" not in project.lock("-i", f"{index.base}/a1b2c3d4e5f6g7h8i9/simple", status=3).output


@pytest.mark.parametrize(
    ("written", "kept"),
    [
        ("Zk3x9Qw7Lm2p5RtY/simple", "${INDEX_TOKEN}/simple"),
        ("links?api_key=opensesame&page=1", "links?api_key=${INDEX_TOKEN}&page=1"),
        ("0123456789abcdef0123/nightly-cu121-py311", "${INDEX_TOKEN}/nightly-cu121-py311"),
    ],
)
def test_a_token_in_the_inputs_own_line_stays_out_of_the_lock(project, index, written, kept):
    index.wheel("app")
    project.write(f"--extra-index-url {index.base}/{written}\napp\n")
    project.lock()
    assert project.body().startswith(f"--extra-index-url {index.base}/{kept}\n")


def test_a_flag_beats_the_input(project, private, index):
    project.write(f"-i {private.url}\napp\n")
    project.lock("-i", index.url)
    assert project.pins() == {"app": "9.0"}


def test_a_machines_local_copies_hide_nothing_but_its_own_packages_come_first(project, index):
    folder = project.root / "local"
    for name, version in [("copied", "1.0"), ("own", "1.0")]:
        file = index.add(build_wheel(folder / name, name, version))
        (folder / name / "index.html").write_text(f'<a href="{file.filename}#sha256={file.sha256}">x</a>')
        index.wheel(name, "2.0")
    index.remove(file)
    project.write("copied\nown\n")
    project.lock(env={"PIP_EXTRA_INDEX_URL": folder.as_uri(), "PIP_FIND_LINKS": project.root / "gone"})
    assert project.pins() == {"copied": "2.0", "own": "1.0"}


@needs_certificate_store
def test_certificates(project, make_index):
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    secure = make_index(tls=context)
    secure.wheel("app")
    bundle = project.write(authority.cert_pem.bytes(), "ca.pem")
    project.write("app\n")
    unset = dict.fromkeys(["PIP_CERT", "REQUESTS_CA_BUNDLE", "SSL_CERT_FILE"])
    assert "certificate" in said(project.lock("-i", secure.url, env=unset, status=3), "index-certificate")
    for name in unset:
        project.lock("-i", secure.url, "--online", env={**unset, name: bundle})
    project.write("--trusted-host 127.0.0.1\napp\n")
    project.lock("-i", secure.url, env=unset)


def test_a_page_of_links(project, index):
    index.wheel("app")
    project.write(f"--no-index\n-f {index.url}/app/\napp\n")
    project.lock()
    assert project.body().startswith(f"--no-index\n--find-links {index.url}/app/\n\napp==1.0")


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
def test_an_interrupt_is_prompt_and_tidy_while_an_index_is_silent(project):
    project.write("app\n")
    scratch = project.root / "scratch"
    scratch.mkdir()
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"http://127.0.0.1:{silent.getsockname()[1]}/simple"
        command = [WHEELLOCK, "lock", "--python=3.11", "--python=3.12", "-i", url]
        with (
            subprocess.Popen(command, cwd=project.root, env=environment({"TMPDIR": scratch})) as child,
            silent.accept()[0],
        ):
            child.terminate()
            assert child.wait(30) == 130
    assert not list(scratch.iterdir())


def test_a_folder_that_the_input_names_as_its_index(project):
    build_wheel(project.root / "simple/app", "app")
    line = f"--index-url {(project.root / 'simple').as_uri()}\n"
    project.write(f"{line}app\n")
    project.lock()
    assert project.body().startswith(f"{line}\napp==1.0")


def test_a_custom_command_loses_its_password(project, index):
    index.wheel("app")
    project.write("app\n")
    project.lock(env={"CUSTOM_COMPILE_COMMAND": f"relock --index={index.url_with(f'me:{PASSWORD}')} -q"})
    assert f"#    relock --index={index.url} -q\n" in project.path().read_text()


def test_a_token_in_the_path_is_not_cached(project, index):
    index.max_age = 600
    index.wheel("app")
    project.write("app\n")
    token, cache = "a1b2c3d4e5f6g7h8i9", project.root / "cache"
    project.lock("--no-header", "-f", f"{index.url}/app/{token}", env={"WHEELLOCK_CACHE_DIR": cache})
    kept = [path.read_bytes() for path in cache.rglob("*") if path.is_file()]
    assert kept
    assert not any(token.encode() in each for each in kept)


def test_proxies(project, index, make_index):
    project.write("app\n")
    assert project.lock(env={"PIP_PROXY": "ftp://127.0.0.1"}, status=2).codes == ["proxy"]
    proxy = make_index()
    project.lock(env={"PIP_PROXY": proxy.base.removeprefix("http://")}, status=1)
    assert proxy.requests == [f"{index.url}/app/"]


@pytest.mark.parametrize(
    ("anchor", "status"),
    [
        ('<a href="http://[/app-2-py3-none-any.whl">', 3),
        (f'<a href="app-{"9" * 5000}.tar.gz">', 0),
        (f'<a href="app-0.1.tar.gz" data-requires-python="&gt;{"9" * 5000}">', 0),
    ],
    ids=["host", "version", "requires-python"],
)
def test_nonsense_on_a_page_is_passed_over_or_named(project, index, anchor, status):
    index.wheel("app")
    project.write("app\n"), project.write(anchor, "links.html")
    assert project.lock("-f", "links.html", status=status).codes == ["index-down"] * bool(status)


def test_a_home_that_cannot_be_written_stops_nothing(project, index, tmp_path):
    index.wheel("app")
    project.write("app\n")
    env = {"HOME": project.write("", "a-file") / "home", "XDG_CACHE_HOME": None, "WHEELLOCK_CACHE_DIR": None}
    project.lock(env=env | {"TMPDIR": tmp_path})
    assert project.pins() == {"app": "1.0"}
