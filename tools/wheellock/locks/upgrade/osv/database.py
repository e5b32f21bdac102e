"""A database of advisories: found on the disk or downloaded, digested once, and kept in the cache."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
from msgspec.structs import replace

from wheellock.core.addresses import expand, is_local, is_remote, local_path, without_password
from wheellock.core.config import Config
from wheellock.core.errors import CannotRunError, UsageError, WheellockError
from wheellock.core.progress import Progress
from wheellock.core.wording import shown
from wheellock.index.store import Store
from wheellock.locks.upgrade.osv.advisories import Advisory, merge_aliases
from wheellock.locks.upgrade.osv.files import fingerprint, record_files

if TYPE_CHECKING:
    from wheellock.locks.upgrade.osv.records import OsvRecord

OSV_ARCHIVE = "https://storage.googleapis.com/osv-vulnerabilities/PyPI/all.zip"
LARGEST_ARCHIVE = 2 << 30
# Answers that a cached copy must not paper over, as it may an outage.
_REFUSALS = (401, 403, 404, 410)
# Raise the number when the same records would give another digest.
_STORE = "advisories-1"
# Apart from the digests, so that an unchanged archive costs no large write.
_CONFIRMATIONS = "advisories-confirmed"
_FIX = "Name a folder, a zip or an address of OSV records with --database, or as audit.database in the settings."


class Database(msgspec.Struct, frozen=True, kw_only=True):
    """The digest of a set of OSV records, in a form that loads at once."""

    # As it is shown to the user.
    source: str
    records: int
    # When the newest record was last changed.
    newest: datetime | None
    # For each package, its advisories, still encoded: a run needs few of them.
    packages: dict[str, msgspec.Raw]
    # The fingerprint of the files, or the request headers that ask the server whether the archive has changed.
    validators: dict[str, str] = {}
    # For a download: when the server last vouched for it, and why it did not this time.
    confirmed: float = 0
    unconfirmed_because: str | None = None

    def advisories(self, name: str) -> list[Advisory]:
        encoded = self.packages.get(name)
        return msgspec.msgpack.decode(encoded, type=list[Advisory]) if encoded else []


def locate(config: Config, flag: str | None = None) -> Path | str:
    """The path or the address of the database. A setting's path starts at the project's root."""
    named = flag if flag is not None else config.settings.audit.database
    location = OSV_ARCHIVE if named is None else expand(named)
    if is_remote(location):
        return location
    if not location or not is_local(location):
        raise UsageError("usage", f"{without_password(location)!r} is not a path or an http address", fix=_FIX)
    return (config.root if flag is None else Path.cwd()) / local_path(location)


def open_database(location: Path | str, progress: Progress, *, offline: bool = False) -> Database:
    """Raises unless there is a sound database."""
    if isinstance(location, Path):
        return _on_disk(location, progress)
    cached = _downloaded(location)
    if not offline:
        return _revalidated(location, cached, progress)
    if cached is None:
        message = f"{without_password(location)} has not been downloaded yet"
        raise CannotRunError("no-database", message, fix="Run it without --offline.")
    return replace(cached, unconfirmed_because="--offline was given")


def database_at_hand(config: Config) -> Database | None:
    """The project's database if it needs no network, for a command that only mentions advisories."""
    with contextlib.suppress(WheellockError):
        location = locate(config)
        if isinstance(location, Path):
            return _on_disk(location, Progress())
        return _downloaded(location)
    return None


def _on_disk(path: Path, progress: Progress) -> Database:
    store, source = Store(_STORE, Database), shown(path)
    try:
        files = record_files(path)
        validators = {"fingerprint": fingerprint(files)}
        if (cached := store.load(path.as_uri())) and cached.validators == validators:
            return replace(cached, source=source)
        from wheellock.locks.upgrade.osv.reading import records_at

        with progress.task(f"reading {source}"):
            database = _digest(source, records_at(path, sorted(files)), validators)
    except OSError as problem:
        message = f"cannot read the database at {shown(Path(problem.filename or path))}: {problem.strerror}"
        raise CannotRunError("no-database", message, fix=_FIX) from None
    store.save(path.as_uri(), database)
    return database


def _downloaded(url: str) -> Database | None:
    source = without_password(url)
    database = Store(_STORE, Database).load(source)
    return database and replace(database, confirmed=Store(_CONFIRMATIONS, float).load(source) or 0)


def _revalidated(url: str, cached: Database | None, progress: Progress) -> Database:
    import tempfile

    from wheellock.index.policy import IndexPolicy
    from wheellock.index.session import IndexSession
    from wheellock.system.pip_settings import read_pip_settings

    # pip's proxy and certificates, but none of the project's indexes, whose credentials may not be at hand.
    policy = IndexPolicy(indexes=(), links=(), overrides={}, connection=read_pip_settings())
    source = without_password(url)
    with tempfile.TemporaryFile() as archive, IndexSession(progress) as session:
        try:
            with progress.task(f"fetching {source}"):
                headers = cached.validators if cached else {}
                http = session.client(policy).http
                reply = http.get(url, headers, allow=(304, *_REFUSALS), into=archive, largest=LARGEST_ARCHIVE)
        except CannotRunError as problem:
            if cached is None:
                fix = f"{problem.finding.fix} {_FIX}"
                raise CannotRunError("no-database", problem.finding.message, fix=fix) from None
            return replace(cached, unconfirmed_because=problem.finding.message)
        if reply.status == 304 and cached:
            database = cached
        elif reply.status == 200:
            from wheellock.locks.upgrade.osv.reading import records_in_zip

            asked_with = {"If-None-Match": "etag", "If-Modified-Since": "last-modified"}
            validators = {ask: value for ask, name in asked_with.items() if (value := reply.headers.get(name))}
            with progress.task(f"reading {source}"):
                database = _digest(source, records_in_zip(archive), validators)
            if not Store(_STORE, Database).save(source, database):
                return database
        else:
            fix = f"Check the address and its credentials. {_FIX}"
            raise CannotRunError("no-database", f"{source} answered {reply.status}", fix=fix)
    Store(_CONFIRMATIONS, float).save(source, time.time())
    return database


def _digest(source: str, records: Iterable[OsvRecord], validators: dict[str, str]) -> Database:
    from wheellock.locks.upgrade.osv.reading import DamagedDatabaseError

    by_package: dict[str, list[Advisory]] = {}
    modified: list[datetime | None] = []
    try:
        for record in records:
            modified.append(_moment(record.modified))
            for name, advisory in record.advisories():
                by_package.setdefault(name, []).append(advisory)
    except DamagedDatabaseError as problem:
        fix = "Fetch the database again, or mend that file."
        raise CannotRunError("damaged-database", f"the database {source} is damaged: {problem}", fix=fix) from None
    if not modified:
        raise CannotRunError("no-database", f"{source} holds no OSV records", fix=_FIX)
    return Database(
        source=source,
        records=len(modified),
        newest=max(filter(None, modified), default=None),
        packages={name: msgspec.Raw(msgspec.msgpack.encode(merge_aliases(each))) for name, each in by_package.items()},
        validators=validators,
    )


def _moment(text: str | None) -> datetime | None:
    with contextlib.suppress(ValueError):
        return datetime.fromisoformat(text or "").replace(tzinfo=UTC)
    return None
