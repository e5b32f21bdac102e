"""Tells a private package from the public one of the same name, whose advisories are not about it."""

from pathlib import Path

from packaging.version import Version

from wheellock.core.addresses import expand, filename_in, is_local, is_remote, local_path
from wheellock.index.client import IndexClient
from wheellock.index.files import File
from wheellock.locks.formats.model import Pin
from wheellock.system.digests import file_sha256


def private_origin(pin: Pin, version: Version, root: Path, index: IndexClient) -> str | None:
    """Where the pin comes from, if that is not the main index and the main index has no identical file."""
    main = index.policy.main
    on_main = index.listed_on(main, pin.name).releases.get(version, []) if main else []
    public = {file.sha256 for file in on_main}
    if not public.isdisjoint(pin.hashes):
        return None
    if pin.url:
        is_copy = on_main and not pin.hashes and _sha256_at(expand(pin.url), root, index) in public
        return None if is_copy else "a path or an address"
    listing = index.project(pin.name)
    files, public_links = listing.releases.get(version, ()), {file.link for file in on_main}
    if all(file.link in public_links for file in files):
        return None
    # With hashes, those are the only files that can be installed, and none is public.
    if on_main and not pin.hashes and any(index.downloads.sha256(file) in public for file in files):
        return None
    return listing.source if listing.source not in ("", str(main)) else "--find-links"


def _sha256_at(url: str, root: Path, index: IndexClient) -> str:
    """Empty for a folder or a repository, which no file on an index is identical to."""
    if is_local(url):
        path = root / local_path(url)
        return file_sha256(path) if path.is_file() else ""
    return index.downloads.sha256(File(filename_in(url), url)) if is_remote(url) else ""
