"""Tells a private package from the public one of the same name, whose advisories are not about it."""

from pathlib import Path

from msgspec.structs import replace
from packaging.version import Version

from wheellock.core.addresses import expand, filename_in, is_local, is_remote, local_path
from wheellock.index.files import File
from wheellock.index.policy import IndexPolicy
from wheellock.index.session import IndexSession
from wheellock.locks.formats.model import Pin
from wheellock.system.digests import file_sha256


def private_origin(pin: Pin, version: Version, root: Path, policy: IndexPolicy, session: IndexSession) -> str | None:
    """Where the pin comes from, if that is not the main index and the main index has no identical file."""
    main = policy.indexes[-1:]
    index = session.client(policy)
    on_main = session.client(replace(policy, indexes=main, links=(), overrides={})).project(pin.name)
    public = {file.sha256 for file in on_main.releases.get(version, ())}
    if not public.isdisjoint(pin.hashes):
        return None
    if pin.url:
        is_copy = public and not pin.hashes and _sha256_at(expand(pin.url), root, policy, session) in public
        return None if is_copy else "a path or an address"
    listing = index.project(pin.name)
    files = listing.releases.get(version, ())
    links = {file.link for file in on_main.releases.get(version, ())}
    elsewhere = [file for file in files if file.link not in links]
    if not elsewhere:
        return None
    # With hashes, those are the only files that can be installed, and none is public.
    if public and not pin.hashes and any(index.downloads.sha256(file) in public for file in files):
        return None
    return listing.source if listing.source not in ("", on_main.source) else "--find-links"


def _sha256_at(url: str, root: Path, policy: IndexPolicy, session: IndexSession) -> str:
    if is_local(url):
        return file_sha256(root / local_path(url))
    return session.client(policy).downloads.sha256(File(filename_in(url), url)) if is_remote(url) else ""
