"""The settings, locks and report in files/ were written by wheellock 0.1.0. They are never to be regenerated."""

import shutil
from pathlib import Path

import pytest

from tests.support.dists import build_wheel
from tests.support.peers import locks_in, publish


@pytest.fixture
def stored(tmp_path, index):
    publish(index)
    return shutil.copytree(Path(__file__).with_name("files"), tmp_path, dirs_exist_ok=True)


def test_its_digests_still_match(stored, index, wheellock):
    result = wheellock("lock", "requirements.in", "--check", "--offline", "--format=json")
    assert [lock["status"] for lock in result.json["locks"]] == ["fresh", "fresh"]
    assert not index.requests


def test_its_locks_keep_every_byte_and_move_in_their_own_style(stored, index, wheellock):
    before = locks_in(stored)
    assert (wheellock("lock", "--online").status, locks_in(stored)) == (0, before)
    publish(index, "1.1")
    assert wheellock("lock", "-P", "tokens").status == 0
    assert "\ntokens==1.1 \\\n" in locks_in(stored)["requirements_lock_3_11.txt"]


def test_its_report_is_evidence_for_the_gate(stored, wheellock):
    build_wheel(stored / "dist", requires_python=">=3.11", describe=False)
    result = wheellock("release", "check", "dist", "--evidence=report.json", "--format=json")
    assert result.status == 0, result.output
    assert [check["status"] for check in result.json["checks"] if check["name"] == "evidence"] == ["passed"]
