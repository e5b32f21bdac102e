"""Which index serves a version, where several have the package."""

from packaging.version import Version

from wheellock.index.client import IndexClient
from wheellock.index.files import Listing
from wheellock.locks.formats.model import Pin

TIE_FIX = "Settle which index it comes from in the settings, under [index.packages]."


def serving_listing(index: IndexClient, listing: Listing, version: Version, pin: Pin | None) -> Listing:
    """
    The first index that has the name, but for an existing pin whose file is on a later one: by its hash or, in a lock
    without hashes, where the first lacks the version.
    """
    if not (listing.shadowed and pin and pin.version == version):
        return listing
    for each in (listing, *listing.shadowed):
        files = each.releases.get(version, ())
        if any(not pin.hashes or index.downloads.sha256(file) in pin.hashes for file in files):
            return each
    return listing
