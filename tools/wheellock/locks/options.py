"""What one run of ``lock`` is asked to do."""

from collections.abc import Callable, Mapping, Sequence

import msgspec
from packaging.version import Version

from wheellock.core.config.locks import LockFamily, ResolverName
from wheellock.core.plan import Plan
from wheellock.core.platform import Platform
from wheellock.core.python import Python


class LockOptions(msgspec.Struct, frozen=True, kw_only=True):
    """
    Most fields are the flags of the same name. ``families`` replace those of the settings. ``fallback_pythons`` is
    asked only if neither the settings nor the locks name any. ``overlay`` holds edits to the inputs that are not on the
    disk yet. ``prefer`` gives, for a Python, versions to start from in place of its own or its neighbour's.
    """

    families: Sequence[LockFamily] = ()
    pythons: Sequence[Python] = ()
    platforms: Sequence[Platform] = ()
    fallback_pythons: Callable[[], Sequence[Python]] = tuple
    overlay: Plan = msgspec.field(default_factory=Plan)
    prefer: Mapping[Python, Mapping[str, Version]] = {}
    upgrade: bool = False
    upgrade_packages: Sequence[str] = ()
    nightlies: bool = False
    check: bool = False
    offline: bool = False
    online: bool = False
    refresh_hashes: bool = False
    accept_hashes: Sequence[str] = ()
    verify_downloads: bool = False
    resolver: ResolverName | None = None
    exclude_newer: str | None = None
    index_url: str | None = None
    extra_index_urls: Sequence[str] = ()
    find_links: Sequence[str] = ()

    @property
    def needs_index(self) -> bool:
        """Whether even a lock whose digest matches must be resolved."""
        upgrading = self.upgrade or self.upgrade_packages or self.nightlies or self.prefer
        return bool(upgrading or self.online or self.refresh_hashes or self.accept_hashes or self.verify_downloads)
