import pytest

from tests.support.binaries import extension, library, native_wheel
from tests.wheels.rename.inspection import only_wheel
from wheellock.core.progress import Progress
from wheellock.wheels.model.scan import scan_wheel
from wheellock.wheels.rename.batch import rename_wheels
from wheellock.wheels.rename.options import RenameOptions

pytestmark = pytest.mark.posix


def test_each_result_is_installed_and_imported(rename, dist):
    native_wheel(dist)
    native_wheel(dist, files={"demo/__init__.py": "raise ValueError('broken')"}, name="other")
    result = rename("dist", "--verify")
    assert result.status == 1
    assert [(each["action"], each["live"]) for each in result.json["wheels"]] == [
        ("renamed", "passed"),
        ("renamed", "failed"),
    ]


def test_exclusions_reach_verify(rename, dist):
    plugin = library("plugin.so", link=(library("libcuda.so.1"),))
    native_wheel(dist, files={"demo/plugin.so": plugin})
    assert rename("dist", "--verify", "--exclude=libcuda.so.*").status == 0


def test_the_facts_handed_on_are_those_of_a_fresh_reading(dist, tmp_path):
    native_wheel(dist, extension("-lgomp", head="#include <omp.h>", value="omp_get_num_threads()"))
    options = RenameOptions(wheel_dir=tmp_path / "out", name="other", timestamp=0)
    [result] = rename_wheels([dist], options, Progress(), keep_scans=True)
    assert result.scan == scan_wheel(only_wheel(tmp_path / "out"))
