"""The example above each row of the table is one for which that row wins."""

import re
from pathlib import Path

import pytest

from tests.pythons.trees import write
from wheellock.core.config import Config
from wheellock.pythons.repository import Repository
from wheellock.pythons.sites import table

EXAMPLES = re.findall(r"^    # (\S+): (.*)\n    Site\(", Path(table.__file__).read_text("utf-8"), re.MULTILINE)


@pytest.mark.parametrize(
    ("example", "site"), list(zip(EXAMPLES, table.SITES, strict=True)), ids=map(" ".join, EXAMPLES)
)
def test_the_example_is_of_its_row(tmp_path, example, site):
    name, text = example
    write(tmp_path, {name: text.replace(r"\n", "\n") + "\n"})
    assert site in [use.site for use in Repository(Config(tmp_path), dead_code=True).document(name).uses()]
