import pytest

from tests.locks.universal.support import Universal


@pytest.fixture
def universal(tmp_path, index, monkeypatch):
    return Universal(tmp_path, index, monkeypatch)
