"""The old name of ``WheelProblem``, until `rename` has switched."""

from wheellock.wheels.model.problem import WheelProblem

Cause = WheelProblem
