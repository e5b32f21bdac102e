from pathlib import Path

import pytest

from wheellock.core.errors import InputError
from wheellock.core.text import decode
from wheellock.core.toml import MOST_KEY_PARTS, parse_toml


def parsed(text):
    return parse_toml(decode(Path("pyproject.toml"), text.encode()))


@pytest.mark.parametrize("line", ["{} = 1", "[{}]", "[[ {} ]]"])
@pytest.mark.parametrize("part", ["a", "'a b' ", '"a"'])
def test_a_key_of_too_many_parts_is_refused_with_its_line(line, part):
    assert parsed(line.format(".".join([part] * 20)))
    with pytest.raises(InputError, match="limit of 200 parts") as caught:
        parsed("x = 1\n" + line.format(".".join([part] * (MOST_KEY_PARTS + 1))))
    assert caught.value.finding.line == 2


def test_a_value_may_have_any_number_of_dots():
    assert parsed(f'text = "{"a." * 1000}"') == {"text": "a." * 1000}
