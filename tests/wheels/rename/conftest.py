import pytest


@pytest.fixture
def dist(tmp_path):
    return tmp_path / "dist"


@pytest.fixture
def rename(wheellock):
    return lambda *arguments, **options: wheellock("rename", "--format=json", *arguments, **options)
