"""The recognizers as a set, tried on every case of test_sites.py."""

from pathlib import Path

import pytest

from tests.pythons.test_sites import CASES
from tests.pythons.trees import sides, write
from wheellock.core.config import Config
from wheellock.pythons.reading.repository import Repository
from wheellock.pythons.recognizers import all_recognizers

OWN_SETTINGS = {"file": "wheellock.toml", "diff": '  pythons = ["3.9"]'}
PIXI = {"file": "pixi.toml", "diff": '  [feature.py39.dependencies]\n  python = "3.9.*"'}


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """Each case in a folder of its own."""
    found = []
    for case in (*CASES.values(), OWN_SETTINGS, PIXI):
        root = Path(tmp_path_factory.mktemp("case"))
        write(root, {case["file"]: sides(case["diff"])[0]})
        found.append((Config(root), case["file"]))
    return found


def sites(files, recognizers):
    documents = (one for config, name in files for one in Repository(config, recognizers=recognizers).documents([name]))
    return [use.site for document in documents for use in document.uses()]


def test_their_order_does_not_matter(files):
    assert sites(files, all_recognizers()) == sites(files, all_recognizers()[::-1])


def test_each_one_decides_some_site(files):
    whole = sites(files, all_recognizers())
    for recognizer in all_recognizers():
        assert sites(files, [one for one in all_recognizers() if one is not recognizer]) != whole, recognizer
