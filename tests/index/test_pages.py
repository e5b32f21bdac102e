"""Pages: what they mean, how they are cached, and that the quick ways of reading them agree with the plain ones."""

import contextlib
import hashlib
import json
import os
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from packaging.utils import parse_sdist_filename, parse_wheel_filename
from packaging.version import Version

from tests.support.index import JSON_TYPE
from wheellock.core.errors import CannotRunError
from wheellock.index.pages.grouping import group_by_version, version_key
from wheellock.index.pages.page import Page, pack
from wheellock.index.pages.parsing import outline

ONE, TWO = Version("1.0"), Version("2.0")
SPELLINGS = st.from_regex(
    r"(1!)?v?0?[0-2](\.(0|1|10)){0,2}((a|b|rc)[01])?(\.post[01])?(\.dev[01])?(\+(cpu|1))?", fullmatch=True
)
ENDINGS = st.sampled_from(["-py3-none-any.whl", "-1-cp311-abi3-win32.whl", ".tar.gz", ".zip", "-py2.7.egg", "\n.zip"])
FILENAMES = st.lists(st.tuples(st.sampled_from(["a_b", "A.b", "a_bc"]), SPELLINGS, st.lists(ENDINGS, max_size=4)))


def read(body, kind="text/html"):
    url = "https://example.com/simple/app/"
    contents, blocks = pack(outline(body.encode(), kind, url), url, "app")
    return Page(url, contents, b"".join(blocks))


def always(index, kind, body):
    index.answer = lambda path, headers: (200, kind, body.encode())


@given(FILENAMES)
def test_files_are_grouped_and_ordered_as_packaging_would(releases):
    filenames = [f"{name}-{version}{ending}" for name, version, endings in releases for ending in endings]
    expected = {}
    for filename in filenames:
        with contextlib.suppress(ValueError):
            name, version, *_ = (parse_wheel_filename if filename.endswith("whl") else parse_sdist_filename)(filename)
            if name == "a-b" and "\n" not in filename:
                expected.setdefault(version, []).append(filename)
    groups = group_by_version("a-b", filenames, filenames)
    assert [(Version(spelling), files) for _, spelling, files in groups] == sorted(expected.items(), reverse=True)
    assert all(key == version_key(Version(spelling)) for key, spelling, _ in groups)


@given(st.lists(st.sampled_from([*"<>\"'=#& \n\0[", "<a ", "href=", "app-1.zip", "<!--", "-->", "<base ", "//"])))
def test_any_html_is_read_or_refused(pieces):
    with contextlib.suppress(ValueError, CannotRunError):
        assert all(file.filename == "app-1.zip" for files in read("".join(pieces)).values() for file in files)


def test_html_as_servers_really_write_it():
    page = read(
        f"""<html><head><BASE href="/files/"></head><body>
        <!-- <a href="app-9.tar.gz"> -->
        <A data-requires-python=">=3.8,&lt;4" HREF='app-2.0&#43;cpu-py3-none-any.whl#sha256={"A" * 64}' data-yanked
           data-core-metadata="sha256={"b" * 64}">x</A>
        <a href=app-1.0.tar.gz?page=1 data-yanked="it's broken">x</a> <a href="file:///app-1.0.zip"> <a href="../">"""
    )
    assert list(map(str, page)) == ["2.0+cpu", "1.0"]
    (wheel,), (sdist,) = page.values()
    assert (wheel.requires_python, wheel.yanked) == (">=3.8,<4", True)
    assert (wheel.sha256, wheel.metadata_sha256) == ("a" * 64, "b" * 64)
    assert (sdist.link, sdist.yanked) == ("https://example.com/files/app-1.0.tar.gz?page=1", "it's broken")


def test_only_the_version_that_is_asked_for_is_decoded():
    files = [{"filename": "app-1.0.zip", "url": 7}, {"filename": "app-2.zip", "url": "app-2.zip"}]
    page = read(json.dumps({"files": files}), JSON_TYPE)
    assert [file.filename for file in page[TWO]] == ["app-2.zip"]
    with pytest.raises(CannotRunError, match="not a page"):
        page[ONE]


@pytest.mark.parametrize(
    ("kind", "body", "cause"),
    [
        ("text/html", '<title>Sign in</title><form><input type="password"></form><a href="/help">', "sign-in page"),
        ("text/html", '<form action="/next"><input name="SAMLRequest"></form>', "sign-in page"),
        ("application/json", '{"message": "log in first"}', "not a page"),
        ("text/plain", "", "not a page"),
        (JSON_TYPE, '{"meta": {"api-version": "2.0"}, "files": []}', "version 2.0"),
        ("text/html", '<meta name="pypi:repository-version" content="2.0"><a href="app-1.zip">', "version 2.0"),
    ],
)
def test_what_is_not_a_list_of_files_fails_and_lets_no_later_index_in(new_run, index, make_index, kind, body, cause):
    always(private := make_index(), kind, body)
    index.wheel("app")
    with pytest.raises(CannotRunError, match=cause):
        new_run(private.url, index.url).project("app")
    with pytest.raises(CannotRunError, match=cause):
        new_run(index.url, links=[private.url]).project("app")


@pytest.mark.parametrize("as_json", [True, False])
def test_a_page_with_no_files_claims_its_name_and_tells_its_status(new_run, index, make_index, as_json):
    private = make_index(json=as_json)
    private.remove(private.wheel("flask-login")), index.wheel("flask-login")
    private.statuses["flask-login"] = "quarantined"
    listing = new_run(private.url, index.url).project("Flask_Login")
    assert (listing.source, len(listing.releases), listing.status) == (private.url, 0, "quarantined")
    assert [each.source for each in listing.shadowed] == [index.url]


@pytest.mark.parametrize("max_age", [600, None])
def test_a_cached_page_needs_no_request_and_a_revalidated_one_is_current(new_run, index, make_index, max_age):
    empty, index.max_age = make_index(), max_age
    index.wheel("app")
    new_run(empty.url, index.url).project("app")
    index.requests.clear(), empty.requests.clear()
    client = new_run(empty.url, index.url)
    assert list(client.cached("app").releases) == [ONE]
    assert not index.requests + empty.requests
    assert client.project("app") is client.cached("app")
    index.wheel("app", "2.0")
    assert list(new_run(empty.url, index.url, revalidate=False).project("app").releases) == [ONE]
    client = new_run(empty.url, index.url)
    assert (list(client.cached("app").releases), list(client.project("app").releases)) == ([ONE], [TWO, ONE])


def test_damage_anywhere_in_the_cache_changes_no_answer(new_run, index):
    def answer():
        client = new_run(index.url)
        return [
            (files[0].sha256, client.metadata(files[0]).requires) for files in client.project("app").releases.values()
        ]

    index.max_age = 600
    index.wheel("app", requires=["one"]), index.wheel("app", "2.0", requires=["two"])
    right = answer()
    for path in [each for each in Path(os.environ["WHEELLOCK_CACHE_DIR"]).rglob("*") if each.is_file()]:
        whole = path.read_bytes()
        for at in range(0, len(whole), 41):
            for damaged in (whole[:at], whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :]):
                path.write_bytes(damaged)
                assert answer() == right


def test_policies_of_one_run_share_a_page_only_if_they_would_ask_alike(new_run, index, make_index):
    index.wheel("app")
    index.login = ("me", "hunter2-hunter2")
    url = index.url_with("me:hunter2-hunter2")
    first = new_run(url)
    first.project("app"), first.under(new_run(make_index().url, url).policy).project("app")
    assert index.requests == ["/simple/app/"]
    with pytest.raises(CannotRunError, match="401"):
        first.under(new_run(index.url).policy).project("app")


def test_links_add_to_the_index(new_run, index, tmp_path):
    index.wheel("app", "1.0")
    for filename in ("app-1.0.zip", "app-3.0.zip", "app_other-4.0.zip"):
        (tmp_path / filename).touch()
    releases = new_run(index.url, links=[tmp_path.as_uri()]).project("app").releases
    assert {str(version): [file.filename for file in files] for version, files in releases.items()} == {
        "3.0": ["app-3.0.zip"],
        "1.0": ["app-1.0.zip", "app-1.0-py3-none-any.whl"],
    }


def test_metadata_that_is_not_the_wheels_is_not_believed(new_run, index):
    whole, plain = index.wheel("app", requires=["one", "two"]).metadata, index.answer
    stated = b'"core-metadata": {"sha256": "%b"}' % hashlib.sha256(whole).hexdigest().encode()

    def cut_short(path, headers):
        status, kind, body = plain(path, headers)
        if path.endswith(".metadata"):
            body = body[: body.rindex(b"Requires-Dist")]
        return status, kind, body.replace(b'"core-metadata": true', stated)

    index.answer = cut_short
    client = new_run(index.url)
    assert client.metadata(client.project("app").releases[ONE][0]).requires == ("one", "two")
