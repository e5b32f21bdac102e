"""What the loss of a Python means for the project: which one takes over, and whether the floor rises."""

from collections.abc import Sequence

from wheellock.core.python import Python


class Loss:
    """A project's loss of ``python``. What only it does goes to its ``successor``."""

    def __init__(self, python: Python, supported: Sequence[Python]) -> None:
        remaining = sorted(other for other in supported if other != python)
        self.python, self.successor = python, _successor(python, remaining)
        self.before, self.after = sorted({*supported, python}), remaining or [self.successor]
        self.has_heir = (
            not python.free_threaded
            or self.successor in remaining
            or any(other.version > python.version for other in remaining)
        )
        # A release line lives on while its other build, with or without the GIL, is supported.
        has_other_build = any(other.version == python.version for other in remaining)
        self.line_ends = not has_other_build and (python in supported or not python.free_threaded)
        self.raises_floor = self.line_ends and not any(other < python for other in remaining)


def _successor(python: Python, remaining: Sequence[Python]) -> Python:
    """The next release line that is supported, else the newest, else the one after it."""
    versions = sorted({other.version for other in remaining} - {python.version})
    later = [version for version in versions if version > python.version]
    nearest, *_ = [*later, *reversed(versions), (python.major, python.minor + 1)]
    return Python(*nearest, python.free_threaded)
