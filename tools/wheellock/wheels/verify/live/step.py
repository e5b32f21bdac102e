"""One thing that a live check tried."""

from collections.abc import Sequence

import msgspec

from wheellock.wheels.model.problem import WheelProblem


class Step(msgspec.Struct, frozen=True):
    """An install, an import or a test, with its outcome. One that did not run has a ``skip_reason``."""

    name: str
    problems: Sequence[WheelProblem] = ()
    seconds: float | None = None
    output: str | None = None
    skip_reason: str | None = None
    # A static error with one of these as its cause or code has reported this step's failure already.
    static_causes: Sequence[str] = ()
