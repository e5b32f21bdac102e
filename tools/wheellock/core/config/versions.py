"""Settings for ``python add``, ``drop`` and ``check``."""

from wheellock.core.config.section import Section


class SiteSettings(Section, frozen=True):
    """Where the repository names its Pythons."""

    exclude: tuple[str, ...] = ()
