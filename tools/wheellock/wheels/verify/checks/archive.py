"""The zip file and RECORD."""

import stat
from collections.abc import Iterator
from itertools import chain

from wheellock.wheels.archive.directory import CONTROL_CHARACTER, DUPLICATE, REPACK
from wheellock.wheels.model.distinfo import REBUILD, record_faults
from wheellock.wheels.model.problem import WheelProblem
from wheellock.wheels.model.wheel import Wheel
from wheellock.wheels.verify.checks.rule import ERROR, WARNING, Rule, as_problem, defect, rule

# Installers refuse these too. The other flaws of a zip file matter only to PyPI.
FATAL_FLAWS = (DUPLICATE, CONTROL_CHARACTER, "zip-header-mismatch")

_BUILD = "Build the wheel again."

# With any of these no other check can run, so ignoring them has no effect.
UNREADABLE = (
    Rule(
        "file-name",
        ERROR,
        "The file name is not a wheel's or an sdist's.",
        "Name it PROJECT-VERSION-PYTHON-ABI-PLATFORM.whl.",
    ),
    Rule("unreadable", ERROR, "The file cannot be opened.", "Check the path and its permissions."),
    Rule("zip-damaged", ERROR, "The archive is truncated, or a member fails its CRC.", "Copy or build it again."),
    Rule("zip-method", ERROR, "A member is encrypted, or neither stored nor deflated.", "Pack it with plain deflate."),
    Rule("unsafe-path", ERROR, "A member's path is absolute or climbs out with `..`.", _BUILD),
    Rule("too-large", ERROR, "The archive or its metadata is past wheellock's limits.", "Split the project."),
    Rule("dist-info", ERROR, "There is not exactly one dist-info folder with METADATA, WHEEL and RECORD.", _BUILD),
)
RELAYED = (
    Rule(DUPLICATE, ERROR, "A name is in the archive more than once.", REPACK),
    Rule(CONTROL_CHARACTER, ERROR, "A member's name holds a control character.", "Rename the file."),
    Rule("zip-header-mismatch", ERROR, "A local header disagrees with the central directory.", REPACK),
    Rule("record-hash", ERROR, "A member does not match its hash in RECORD, or has no strong one.", REBUILD),
    Rule("record-size", ERROR, "A member does not have the size that RECORD gives.", REBUILD),
    Rule("record-absent", ERROR, "RECORD lists a file that is not in the wheel.", REBUILD),
    Rule("record-unlisted", ERROR, "A member is not in RECORD.", REBUILD),
    Rule("record-malformed", ERROR, "RECORD is not CSV in UTF-8 with three fields a row.", REBUILD),
)


def relayed(wheel: Wheel) -> Iterator[WheelProblem]:
    flaws = (flaw for flaw in wheel.scan.flaws if flaw.code in FATAL_FLAWS)
    return chain(map(as_problem, flaws), record_faults(wheel.scan))


@rule(
    "symbolic-link",
    WARNING,
    "A member is a symbolic link, which installers write as a file that holds the link's text.",
    "Pack the file that the link points to.",
)
def symbolic_links(wheel: Wheel) -> Iterator[WheelProblem]:
    for name, member in wheel.scan.members.items():
        if stat.S_ISLNK(member.mode):
            yield defect(f"{name} is a symbolic link, which installers do not keep", name)
