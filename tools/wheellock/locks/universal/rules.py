"""What shapes a universal lock, beyond the request."""

from typing import Literal

import msgspec


class UniversalRules(msgspec.Struct, frozen=True, kw_only=True):
    """The options of `uv pip compile --universal` that have no meaning for one target."""

    # Where extras are written, one that only some environments need gets a line of its own.
    keep_extras: bool = True
    # The 2 of `--python-version 3.9.2`.
    oldest_patch: int = 0
    # These three are the keys of [tool.uv].
    environments: tuple[str, ...] = ()
    required_environments: tuple[str, ...] = ()
    fork_strategy: Literal["requires-python", "fewest"] = "requires-python"

    @property
    def needs_wheel_tags(self) -> bool:
        """Whether uv would pass over a release that has no sdist, and no wheel for one of the named environments."""
        return bool(self.environments or self.required_environments)
