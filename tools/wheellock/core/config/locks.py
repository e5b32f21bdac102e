"""Settings for ``lock``."""

from wheellock.core.config.section import Section


class LockFamily(Section, frozen=True):
    """One set of inputs, and the locks made from it."""

    source: str | tuple[str, ...] = "requirements.in"
    output: str = "requirements_lock_{python}.txt"


class IndexSettings(Section, frozen=True):
    """Where packages come from."""
