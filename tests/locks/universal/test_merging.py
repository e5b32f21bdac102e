import pytest
from hypothesis import given
from hypothesis import strategies as st
from packaging.version import Version

from tests.locks.universal.support import lines, machines_where, parse
from wheellock.core.errors import InputError
from wheellock.core.platform import Platform
from wheellock.core.python import Python
from wheellock.core.target import Target
from wheellock.locks.formats.model import Lock, Pin
from wheellock.locks.universal.merging import merge_pins

PYTHONS = ("3.10", "3.11", "3.12", "3.14")
PLATFORMS = ("linux-x86_64", "linux-aarch64", "macos-arm64", "windows-amd64")


def merged(version_for, old="", pythons=PYTHONS, platforms=PLATFORMS):
    """``version_for`` gives lib's version, if any, from a Python and a platform as text."""
    pins = {
        Target(Python.parse(python), Platform.parse(platform)): [Pin("lib", Version(str(version)))] if version else []
        for python in pythons
        for platform in platforms
        for version in [version_for(python, platform)]
    }
    result = merge_pins(pins, parse(old))
    for target, wanted in pins.items():
        assert [str(pin) for pin in result if Lock((pin,)).pins_for(target)] == list(map(str, wanted))
    return result


@pytest.mark.parametrize(
    ("is_needed", "marker"),
    [
        (lambda python, platform: True, None),
        (lambda python, platform: "windows" in platform, 'sys_platform == "win32"'),
        (lambda python, platform: "windows" not in platform, 'sys_platform != "win32"'),
        (lambda python, platform: "linux" in platform, 'sys_platform == "linux"'),
        (lambda python, platform: "aarch64" in platform, 'platform_machine == "aarch64"'),
        (lambda python, platform: python == "3.10", 'python_version < "3.11"'),
        (lambda python, platform: python == "3.11", 'python_version == "3.11"'),
        (lambda python, platform: python == "3.12", 'python_version >= "3.12" and python_version < "3.14"'),
        (lambda python, platform: python == "3.14", 'python_version >= "3.14"'),
        (
            lambda python, platform: python == "3.14" and "macos" in platform,
            'python_version >= "3.14" and sys_platform == "darwin"',
        ),
        (
            lambda python, platform: python == "3.10" or "macos" in platform,
            'python_version < "3.11" or sys_platform == "darwin"',
        ),
    ],
)
def test_a_marker_is_short_and_open_ended(is_needed, marker):
    [pin] = merged(lambda *target: int(is_needed(*target)))
    assert pin.marker == marker


@given(st.lists(st.integers(0, 3), min_size=16, max_size=16))
def test_any_spread_of_versions_is_exact_and_merges_the_same_again(versions):
    def version_for(python, platform):
        return versions[PYTHONS.index(python) * 4 + PLATFORMS.index(platform)]

    first = lines(merged(version_for))
    assert lines(merged(version_for, "\n".join(first))) == first


def test_hashes_and_dependants_are_united():
    pins = {
        Target(Python(3, minor), Platform.parse("linux")): [Pin("lib", Version("1"), frozenset(each), via=(each,))]
        for minor, each in ((11, "a"), (12, "b"))
    }
    assert merge_pins(pins, ()) == (Pin("lib", Version("1"), frozenset("ab"), via=("a", "b")),)


def test_an_old_marker_stays_while_it_means_the_same():
    old = "lib==1 ; os_name=='nt'"
    assert lines(merged(lambda _, platform: 2 * ("windows" in platform), old)) == ["lib==2 ; os_name=='nt'"]
    assert lines(merged(lambda *_: 2, old)) == ["lib==2"]


@pytest.mark.parametrize("marker", ["sys_platform == 'sunos5'", "implementation_name == 'pypy'", "os_name == 'nt'"])
def test_a_line_for_another_system_stays_and_is_not_overlapped(marker):
    kept, new = merged(lambda *_: 2, f"lib==1 ; {marker}", platforms=PLATFORMS[:3])
    assert kept.marker == marker
    assert not machines_where(kept.marker) & machines_where(new.marker)


def test_a_line_that_the_targets_drop_stays_only_for_a_system_that_it_names():
    def left(marker):
        return lines(merged(lambda *_: 0, f"lib==1 ; {marker}", platforms=PLATFORMS[:3]))

    assert left("sys_platform != 'darwin'") == left("python_version < '3.9'") == []
    either = "sys_platform == 'darwin' or sys_platform == 'win32'"
    assert left(either) == [f'lib==1 ; ({either}) and sys_platform != "darwin"']


@pytest.mark.parametrize(
    ("pythons", "platforms", "placeholder"),
    [(["3.13", "3.13t"], ["linux"], "{python}"), (["3.13"], ["linux", "musllinux"], "{platform}")],
)
def test_targets_that_no_marker_tells_apart_must_agree(pythons, platforms, placeholder):
    assert lines(merged(lambda *_: 1, pythons=pythons, platforms=platforms)) == ["lib==1"]
    with pytest.raises(InputError, match=r"needs lib==1 and .* needs lib==2, but no marker") as refusal:
        merged(lambda *target: 1 if target == ("3.13", "linux") else 2, pythons=pythons, platforms=platforms)
    assert placeholder in refusal.value.finding.fix
