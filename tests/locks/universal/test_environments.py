import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.locks.universal.support import MACHINES, machines_where
from wheellock.core.errors import InputError
from wheellock.locks.universal.environments import Environments

COMPARISONS = [
    "sys_platform == 'win32'",
    "'linux' != sys_platform",
    "'win' in sys_platform",
    "os.name == 'nt'",
    "platform_system != 'Darwin'",
    "platform_machine not in 'x86_64 AMD64'",
    "python_version <= '3.11'",
    "python_version > '3.12'",
    "python_version in '3.10 3.13'",
    "python_full_version ~= '3.11.4'",
    "python_full_version == '3.12.*'",
    "'3.13' < python_full_version",
    "implementation_name == 'pypy'",
]
markers = st.recursive(
    st.sampled_from(COMPARISONS),
    lambda inner: st.builds(str.format, st.sampled_from(["{} and {}", "{} or {}", "({}) and ({})"]), inner, inner),
    max_leaves=6,
)
VARIABLES = ("sys_platform", "os_name", "platform_machine", "python_full_version", "implementation_name")
EACH_MACHINE = [" and ".join(f"{name} == '{machine[name]}'" for name in VARIABLES) for machine in MACHINES]


@given(markers)
def test_a_region_holds_the_machines_on_which_packaging_finds_the_marker_true(marker):
    where = Environments((3, 10, 0), [marker, *EACH_MACHINE]).where
    assert {at for at, each in enumerate(EACH_MACHINE) if where(each) & where(marker)} == machines_where(marker)


@given(markers, markers)
def test_markers_that_differ_on_a_machine_have_different_regions(one, other):
    environments = Environments((3, 10, 0), [one, other])
    differ = (environments.where(one) ^ environments.where(other)) & environments.real
    assert differ or machines_where(one) == machines_where(other)


def test_it_is_refined_only_by_a_marker_that_tells_more_apart():
    coarse = Environments((3, 10, 0))
    assert not coarse.where("python_version < '3.8'")
    assert coarse.refined() is coarse
    assert not coarse.where("platform_machine == 'arm64'")
    assert coarse.refined().where("platform_machine == 'arm64'")


def test_words_in_quotes_are_not_syntax():
    marker = "platform_version == 'a or (b' and os_name == 'nt'"
    where = Environments((3, 10, 0), [marker]).where
    assert where(marker) == where(marker) & where("os_name == 'nt'") != 0


def test_too_many_environments_are_refused():
    variables = ("sys_platform", "platform_machine", "os_name", "platform_version")
    with pytest.raises(InputError, match="the limit is 8,388,608"):
        Environments((3, 10, 0), [f"{name} == 'v{number}'" for name in variables for number in range(60)])
