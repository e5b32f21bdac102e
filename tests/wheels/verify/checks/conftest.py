import pytest

from tests.support.defects import Case
from wheellock.core.config.wheels import WheelSettings
from wheellock.core.progress import Progress
from wheellock.wheels.verify.catalogue import all_rules
from wheellock.wheels.verify.static import verify_statically


@pytest.fixture
def verified(tmp_path):
    """The static result for a ``defects.Wheel``, with the keywords as settings."""

    def run(wheel, **settings):
        path = Case(f"case{len(list(tmp_path.iterdir()))}", "", wheel).write(tmp_path)
        return verify_statically(path, WheelSettings(**settings), Progress(), strict=False)

    return run


@pytest.fixture
def expect(verified):
    """Assert that a wheel gives just these findings, each as "severity code words of the message"."""

    def check(wheel, *expected, **settings):
        found = verified(wheel, **settings).findings
        assert {finding.code for finding in found} <= {row.code for row in all_rules()}
        assert {(f.severity, f.code) for f in found} == {tuple(each.split()[:2]) for each in expected}, found
        for _, code, words in (each.split(maxsplit=2) for each in expected):
            assert any(words in finding.message for finding in found if finding.code == code), found

    return check
