import re
from pathlib import Path

from wheellock import wheels
from wheellock.wheels.archive.directory import FLAWS
from wheellock.wheels.verify.catalogue import all_rules


def test_each_code_is_in_the_table_once():
    codes = [row.code for row in all_rules()]
    assert len(codes) == len(set(codes))
    audits = "".join(path.read_text() for path in Path(wheels.__file__).parent.glob("platforms/*/audit.py"))
    assert {*FLAWS, *re.findall(r'WheelProblem\(\s*"([\w-]+)"', audits)} <= set(codes)
