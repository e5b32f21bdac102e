"""The versions that a universal lock keeps where it can."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from wheellock.locks.formats.model import Pin
from wheellock.locks.resolve.candidates.wanted import satisfies
from wheellock.locks.universal.environments import Environments
from wheellock.locks.universal.search.catalog import Catalog
from wheellock.locks.universal.search.walking import marker_of


def preferences(catalog: Catalog, old: Sequence[Pin]) -> list[Pin]:
    request, upgrade = catalog.request, catalog.request.upgrade
    before = old or [replace(pin, marker=None) for pin in request.seed.values()]
    released = {*upgrade.names, *request.prefer}
    kept = [pin for pin in before if not upgrade.everything and pin.name not in released]
    if upgrade.smallest:
        kept = [each for pin in kept for each in _nearest_allowed(catalog, pin)]
    return [*kept, *(Pin(name, version) for name, version in request.prefer.items())]


def _nearest_allowed(catalog: Catalog, pin: Pin) -> Iterator[Pin]:
    """Wherever the upgrade's limits rule the pin out, the first version after it that they allow."""
    request = catalog.request
    limits = [entry for entry in request.upgrade.limits if entry.name == pin.name]
    against = {marker_of(each) for each in limits if pin.version and not satisfies(pin.version, [each.requirement])}
    if "" not in against or pin.url:
        yield pin
    if pin.url or not pin.version or not against:
        return
    where = Environments((*request.target.python.version, 0), [pin.marker, *against]).where
    releases = [each for each in catalog.candidates(pin.name) if not (each.is_yanked or each.version.is_prerelease)]
    for marker in sorted(each for each in against if where(each) & where(pin.marker)):
        bounds = [entry.requirement for entry in limits if marker_of(entry) in ("", marker)]
        allowed = (each.version for each in releases if each.version > pin.version and satisfies(each.version, bounds))
        if nearest := min(allowed, default=None):
            yield Pin(pin.name, nearest, marker=marker or pin.marker)
