import pytest

from tests.support.trees import write_tree
from wheellock.core.config.locks import LockFamily
from wheellock.locks.inputs.reading import read_inputs


@pytest.fixture
def read(tmp_path):
    """Write the files, and read the first as a family's source. Other keywords are the family's."""

    def read(files, tool="wheellock", **family):
        write_tree(tmp_path, files)
        return read_inputs(tmp_path, LockFamily(**{"source": next(iter(files), None), **family}), tool=tool)

    return read
