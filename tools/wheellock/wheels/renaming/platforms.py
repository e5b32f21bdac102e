"""Sends each wheel to the rules of its operating system."""

from wheellock.wheels.linux.policy import linux_platform
from wheellock.wheels.renaming.decision import Decision
from wheellock.wheels.renaming.linux import decide_linux
from wheellock.wheels.renaming.options import RenameOptions
from wheellock.wheels.scan import Scan


def decide(scan: Scan, options: RenameOptions) -> Decision:
    claimed = scan.name.platforms
    if any(map(linux_platform, claimed)) or claimed == ("any",):
        return decide_linux(scan, options)
    return Decision(claimed, claimed[0])
