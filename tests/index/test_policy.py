"""The order of indexes, and whether a lock's own lines lead pip to them."""

from pathlib import Path

import pytest
from packaging.version import Version

from wheellock.core.config.loading import load_config
from wheellock.index.lock_lines import index_line_findings
from wheellock.index.policy import NamedIndexes, choose_policy, default_index, merge_named

A, B, C = (f"https://{name}.example.com/simple" for name in "abc")


@pytest.fixture
def policy(tmp_path):
    return lambda **named: choose_policy(load_config(tmp_path), NamedIndexes(**named), NamedIndexes())


@pytest.mark.parametrize(
    "spell", [str, lambda url: f"{url}/".replace("https", "http"), lambda url: url.replace(".", ".python.")]
)
def test_pips_default_index_is_asked_last_wherever_it_is_named(policy, spell):
    public = spell(default_index())
    assert [each.url for each in policy(index_url=A, extra_index_urls=(public, B)).indexes] == [B, A, public]


def test_all_that_the_families_name_is_merged():
    families = [
        NamedIndexes(index_url=A, ties=(("Corp", A),)),
        NamedIndexes(),
        NamedIndexes(index_url=B, extra_index_urls=(C,), ties=(("corp", B),)),
        NamedIndexes(no_index=True, find_links=("wheels",)),
    ]
    merged = NamedIndexes(index_url=B, extra_index_urls=(C, A), find_links=("wheels",), ties=(("corp", A),))
    assert merge_named(families) == merged


@pytest.mark.parametrize("prefix", ["UV_INDEX", "POETRY_HTTP_BASIC"])
def test_a_named_index_gets_the_credentials_that_uv_or_poetry_would_use(policy, prefix, monkeypatch):
    monkeypatch.setenv(f"{prefix}_MY_CORP_USERNAME", "me"), monkeypatch.setenv(f"{prefix}_MY_CORP_PASSWORD", "p/w")
    chosen = policy(index_url=B, ties=(("corp", A),), labels=(("my-corp", A),))
    assert (chosen.main.url, chosen.overrides["corp"].url) == (B, A.replace("://", "://me:p%2Fw@"))


def test_a_finding_names_the_pins_that_pip_would_not_find(new_run, index, make_index, monkeypatch):
    extra = make_index()
    extra.wheel("corp"), index.wheel("lib"), index.publish(extra.wheel("both"))

    def missed(*lines):
        pins = dict.fromkeys(["corp", "lib", "both"], Version("1.0"))
        findings = index_line_findings(new_run(extra.url, index.url), lines, pins, Path("lock.txt"))
        return [each.message.partition(" came from")[0] for each in findings]

    assert missed() == ["corp"]
    assert missed(f"--extra-index-url={extra.url_with('me:${TOKEN}')}/") == []
    assert missed(f"--index-url {extra.url}") == ["lib"]
    monkeypatch.setenv("PIP_EXTRA_INDEX_URL", extra.url)
    assert missed() == []
    assert missed(f"-i {index.url}") == ["corp"]
