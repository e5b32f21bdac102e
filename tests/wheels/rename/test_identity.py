from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from packaging.metadata import parse_email
from packaging.version import Version

from tests.support.dists import build_wheel
from tests.wheels.rename.inspection import contents, only_wheel
from wheellock.wheels.model.filename import WheelName
from wheellock.wheels.rename.identity.metadata import reidentified
from wheellock.wheels.rename.output.wheel_file import retagged, states_tags

OLD = WheelName.of(Path("tf_nightly-2.0rc1-py2.py3-none-linux_x86_64.whl"))


def test_a_nightly_becomes_a_release(rename, dist, tmp_path):
    files = {"tf/__init__.py": "", "tf_nightly-2.0rc1.data/scripts/tool": "#!python\n"}
    requires = ["TF.nightly[gpu] (==2.0.0-rc1) ; extra == 'all'", "tf-nightly-intel>=1", "numpy"]
    build_wheel(dist, "tf-nightly", "2.0rc1", files=files, requires=requires, headers=["", "Name: tf-nightly"])
    assert rename("dist", "--name=Tensor.Flow", "--version=v2.0", "-w", "out").codes == ["nightly-dependency"]
    wheel = only_wheel(tmp_path / "out")
    assert wheel.name == "tensor_flow-2.0-py3-none-any.whl"
    members = contents(wheel)
    assert {name.partition("/")[0] for name in members} == {"tf", "tensor_flow-2.0.data", "tensor_flow-2.0.dist-info"}
    metadata, _ = parse_email(members["tensor_flow-2.0.dist-info/METADATA"])
    assert (metadata["name"], metadata["version"]) == ("Tensor.Flow", "2.0")
    assert metadata["requires_dist"] == ["Tensor.Flow[gpu] (==2.0) ; extra == 'all'", *requires[1:]]
    assert metadata["description"] == "Name: tf-nightly\n"


@pytest.mark.parametrize(
    ("version", "stale", "harmless"),
    [
        ("2.0rc1", ['__version__ = "2.0-rc1"', "2.0rc1\n", "\0002.0rc1\0"], ["'2.0rc10'", "'12.0rc1'"]),
        ("1.0", ["V = 'v1.0'", "#define VERSION 1.0"], ["x = 1.0", "version = '1.0.5'", "version = '0.1.0'"]),
    ],
)
def test_files_that_hold_the_old_version_are_named(rename, dist, version, stale, harmless):
    files = {f"demo/{number}.py": text for number, text in enumerate(stale + harmless)}
    build_wheel(dist, version=version, files=files, requires=[f"sibling=={version}"])
    result = rename("dist", "--version=3", "-w", "out")
    assert (result.status, set(result.codes)) == (0, {"old-version"})
    named = [finding["message"].split()[0] for finding in result.json["findings"]]
    assert named == ["METADATA", *list(files)[: len(stale)]]


def test_a_lookup_under_the_old_name_is_named(rename, dist):
    build_wheel(dist, "tf-nightly", files={"tf/__init__.py": "v = metadata.version('tf_nightly')"})
    assert rename("dist", "--name=tensorflow", "-w", "out").codes == ["old-name"]


@given(st.binary(), st.sampled_from([b"\n", b"\r\n"]))
def test_metadata_changes_only_where_it_must(description, newline):
    def document(name, version):
        return newline.join(
            [b"Name: " + name, b"License: a", b" Version: 2.0rc1", b"Version: " + version, b"", description]
        )

    assert reidentified(document(b"tf-nightly", b"2.0rc1"), OLD, "tf", Version("2.0")) == document(b"tf", b"2.0")


@given(st.lists(st.sampled_from([b"Generator: x", b"Tag: py3-none-any", b"tag: junk", b"", b" "])), st.booleans())
def test_a_retagged_wheel_file_states_the_names_tags(lines, was_pure):
    old = b"\r\n".join([b"Wheel-Version: 1.0", *lines])
    new = retagged(old, OLD, was_pure=was_pure)
    assert not states_tags(old, OLD)
    assert states_tags(new, OLD)
    assert new.count(b"Generator") == old.count(b"Generator")


@pytest.mark.parametrize(
    ("name", "version", "expected"),
    [
        ("tensorflow", "2.0", "keras[jax] (>=3.0.0) ; extra == 'a'"),
        ("tensorflow", "2.0.dev1", "Keras_Nightly[jax] (>=3.0.0.dev0) ; extra == 'a'"),
        (None, "2.0", "Keras_Nightly[jax] (>=3.0.0.dev0) ; extra == 'a'"),
    ],
)
def test_only_a_wheel_that_becomes_a_release_requires_the_successors(name, version, expected):
    old = b"Name: tf-nightly\nVersion: 2.0rc1\nRequires-Dist: Keras_Nightly[jax] (>=3.0.0.dev0) ; extra == 'a'\n"
    new = reidentified(old, OLD, name, Version(version), {"keras-nightly": "keras"})
    assert parse_email(new)[0]["requires_dist"] == [expected]
