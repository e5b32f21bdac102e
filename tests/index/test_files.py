"""The files of an index: which one is taken, its hash, and what it says that it needs."""

import io
import os
import zipfile
from email.parser import HeaderParser

import pytest
from hypothesis import given
from hypothesis import strategies as st
from packaging.version import Version

from wheellock.core.errors import CannotRunError, InputError
from wheellock.core.platform import Platform
from wheellock.core.python import Python
from wheellock.core.target import Target
from wheellock.index.files import File, best_file
from wheellock.index.metadata import parse_metadata
from wheellock.index.metadata.distributions import sdist_metadata

LINES = [
    "Name: a",
    "name:b",
    "Requires-Dist: x>=1",
    "requires-dist:  y ;",
    "  os_name=='nt'",
    "License: z",
    "\tName: c",
    "",
]


def only_file(client):
    return client.project("app").releases[Version("1.0")][0]


def sdist(version, *fields, **members):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        archive.writestr("a-1/PKG-INFO", "\n".join([f"Metadata-Version: {version}", "Name: a", "Version: 1", *fields]))
        for name, path in {"setup": "setup.py", "listed": "src/a.egg-info/requires.txt"}.items():
            if name in members:
                archive.writestr(f"a-1/{path}", members[name])
    stream.seek(0)
    return sdist_metadata(stream, "a-1.zip")


def test_tags_count_before_build_tags_which_sort_as_numbers():
    def best(*endings):
        files = [File(f"a-1-{each}.whl", "") for each in endings]
        return best_file(files, Target(Python(3, 12), Platform.parse("windows-amd64"))).tag_text

    assert best("py3-none-any", "9-py3-none-any", "10-py3-none-any", "10a-py3-none-any") == "10a-py3-none-any.whl"
    assert best("9-py3-none-any", "cp312-cp312-win_amd64") == "cp312-cp312-win_amd64.whl"


@given(st.lists(st.sampled_from(LINES)), st.sampled_from(["\n", "\r\n"]))
def test_metadata_reads_as_with_the_email_package(lines, newline):
    text = newline.join(["Metadata-Version: 2.1", *lines])
    headers, metadata = HeaderParser().parsestr(text), parse_metadata(text.encode())
    assert metadata.name == " ".join(headers.get("Name", "").split())
    assert list(metadata.requires) == [" ".join(each.split()) for each in headers.get_all("Requires-Dist", ())]


def test_a_projects_addresses():
    metadata = parse_metadata(b"Home-page: https://a.example\nProject-URL: Release notes, https://a.example/x,y\n")
    assert metadata.urls == (("Release notes", "https://a.example/x,y"), ("Homepage", "https://a.example"))


@pytest.mark.parametrize(
    ("metadata", "static"),
    [
        (sdist("2.10", "Requires-Dist: b", setup="setup(install_requires=needs)"), True),
        (sdist("2.4", setup="setup(install_requires=[], name='a')"), True),
        (sdist("2.4", setup="setup(install_requires=[] if new else ['b'])"), False),
        (sdist("2.4", "Dynamic: requires-dist"), False),
        (sdist("2.1", "Requires-Dist: b"), False),
    ],
)
def test_an_sdist_is_believed_only_where_its_word_binds_the_build(metadata, static):
    assert metadata.static == static


def test_what_setuptools_listed_is_a_hint():
    metadata = sdist("1.1", listed="b>=1\n\n[:os_name == 'nt']\nc\n\n[more:os_name == 'nt']\nd\n")
    assert (metadata.static, metadata.hinted, metadata.extras) == (False, True, ("more",))
    assert metadata.requires == ("b>=1", "c ; (os_name == 'nt')", "d ; (os_name == 'nt') and extra == \"more\"")


def test_a_large_wheel_gives_its_metadata_by_ranges(new_run, index):
    index.metadata = False
    index.wheel("app", requires=["lib"], files={"app/blob": os.urandom(600_000)}).advertised = "0" * 64
    client = new_run(index.url)
    assert client.metadata(only_file(client)).requires == ("lib",)  # Read whole, it would fail its hash.


def test_a_sha256_is_remembered_by_the_md5_that_was_checked(new_run, index):
    def sha256():
        client = new_run(index.url)
        return client.downloads.sha256(only_file(client))

    index.digest = "md5"
    file = index.wheel("app")
    assert sha256() == sha256() == file.sha256
    assert len(index.downloads()) == 1
    replaced = index.wheel("app", files={"app.py": "replaced = True"})
    assert sha256() == replaced.sha256
    replaced.advertised = "0" * 32
    with pytest.raises(InputError, match="has md5"):
        sha256()


@pytest.mark.parametrize("digest", [None, "sha256"])
def test_a_sign_in_page_is_never_taken_for_a_file(new_run, index, digest):
    index.digest = digest
    index.wheel("app")
    client = new_run(index.url)
    file = only_file(client)
    index.answer = lambda path, headers: (200, "text/html", b"\n<!DOCTYPE html><title>Sign in</title>")
    for read in (client.metadata, lambda file: client.downloads.sha256(file, verify=True)):
        with pytest.raises(CannotRunError, match="web page"):
            read(file)


def test_only_a_client_that_explains_takes_another_wheels_metadata(new_run, index):
    def requires(client, at):
        return client.metadata(client.project("app").releases[Version("1.0")][at]).requires

    index.wheel("app", requires=["one"]), index.wheel("app", tag="py3-none-win_amd64", requires=["two"])
    assert requires(new_run(index.url), 0) == requires(new_run(index.url, revalidate=False), 1) == ("one",)
    assert requires(new_run(index.url), 1) == requires(new_run(index.url, revalidate=False), 1) == ("two",)
