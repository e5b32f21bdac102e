import codecs
from pathlib import Path

import pytest

from wheellock.core.text import decode

TEXT = "caf\xe9\r\n"


@pytest.mark.parametrize(
    "data",
    [TEXT.encode(), TEXT.encode("utf-8-sig"), TEXT.encode("utf-16"), codecs.BOM_UTF16_BE + TEXT.encode("utf-16-be")],
)
def test_text_is_written_back_as_it_was_saved(data):
    file = decode(Path("file"), data)
    assert (file.text, file.encode(file.text)) == (TEXT, data)
