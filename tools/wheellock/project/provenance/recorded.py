"""What a lock records about indexes and versions, beyond what its inputs say."""

import os
from collections.abc import Iterable
from pathlib import Path

from msgspec.structs import replace
from packaging.utils import canonicalize_name

from wheellock.core.addresses import is_local, local_path, without_user
from wheellock.core.config.indexes import IndexSettings
from wheellock.core.config.locks import LockFamily
from wheellock.core.plan import Plan
from wheellock.core.secrets import MASK
from wheellock.index.policy import NamedIndexes, identity
from wheellock.locks.files import LockFile, Provenance
from wheellock.locks.formats.command import INLINE_RULE, Command, parse_options
from wheellock.locks.formats.model import NATIVE_LOCKS
from wheellock.locks.formats.reading import read_lock
from wheellock.locks.inputs.model import ALL, Inputs
from wheellock.locks.inputs.reading import read_inputs


def read_lock_inputs(root: Path, family: LockFamily, provenance: Provenance, overlay: Plan | None = None) -> Inputs:
    """As the lock's own tool reads them, from where it ran, and under the rules of its command."""
    command = _with_pip_arguments(provenance.command)
    tool, has_sources = provenance.header.tool or "wheellock", command.switch("sources") is not False
    inputs = read_inputs(
        root,
        family,
        overlay,
        tool=tool,
        folder=provenance.folder,
        uv_sources=has_sources,
        lock_text=provenance.header.body,
        bazel_rule=command.value(INLINE_RULE),
    )
    inputs.no_deps = command.switch("deps") is False
    if provenance.is_own or not command.options:
        return inputs

    def names(option: str) -> set[str]:
        listed = (name for value in command.values(option) for name in value.split(","))
        return {name if name == ALL else canonicalize_name(name) for name in listed if name != ":none:"}

    return replace(
        inputs,
        pre=inputs.pre or bool(command.switch("pre")) or command.value("prerelease") == "allow",
        prefer_binary=inputs.prefer_binary or bool(command.switch("prefer-binary")),
        only_binary=inputs.only_binary | names("only-binary") | ({ALL} if command.switch("build") is False else set()),
        no_binary=inputs.no_binary | names("no-binary"),
    )


def with_recorded_indexes(named: NamedIndexes | None, lock: LockFile, settings: IndexSettings) -> NamedIndexes:
    """``named`` is None where the inputs are gone. They count first, since a lock lacks their passwords."""
    if named is not None and lock.provenance.is_own:
        return named
    named = named or NamedIndexes()
    if lock.path.name in NATIVE_LOCKS:
        return _with_native_indexes(named, lock.path, settings)
    source = lock.path if lock.exists else lock.provenance.model
    lines = Command(options=parse_options(" ".join(read_lock(source).options) if source else ""))
    command = Command() if lock.provenance.is_own else _with_pip_arguments(lock.provenance.command)

    def addresses(option: str) -> list[str]:
        in_command = _addresses(command.values(option), lock.provenance.folder or lock.path.parent)
        return in_command + _addresses(lines.values(option), lock.path.parent)

    index_url = named.index_url
    if not index_url and not settings.url:
        index_url = next(iter(addresses("index-url")), None)
    return replace(
        _with_more(named, settings, addresses("extra-index-url"), addresses("find-links")),
        index_url=index_url,
        trusted_hosts=(*named.trusted_hosts, *command.values("trusted-host"), *lines.values("trusted-host")),
        no_index=named.no_index or lines.switch("index") is False,
    )


def _with_native_indexes(named: NamedIndexes, path: Path, settings: IndexSettings) -> NamedIndexes:
    """The tool may have had an index from the machine's settings, so only its lock is sure to name it."""
    from wheellock.locks.formats.native import native_indexes

    locked = native_indexes(path)
    # The project's own spelling of an index may have its credentials.
    known = (named.index_url, settings.url, *named.extra_index_urls, *settings.extra_urls)
    spellings = {identity(url): url for url in known if url}
    ties = tuple((name, spellings.get(identity(url), url)) for name, url in locked.ties)
    main = locked.index_url and spellings.get(identity(locked.index_url), locked.index_url)
    return replace(named, index_url=named.index_url or main, ties=(*ties, *named.ties))


def _with_more(named: NamedIndexes, settings: IndexSettings, extras: list[str], links: list[str]) -> NamedIndexes:
    known = (named.index_url, settings.url, *named.extra_index_urls, *settings.extra_urls, *settings.packages.values())
    identities = {identity(url) for url in known if url}
    new = [url for url in extras if identity(url) not in identities]
    return replace(
        named,
        extra_index_urls=tuple(dict.fromkeys((*named.extra_index_urls, *new))),
        find_links=tuple(dict.fromkeys((*named.find_links, *links))),
    )


def _with_pip_arguments(command: Command) -> Command:
    return command.with_defaults(parse_options(" ".join(command.values("pip-args"))))


def _addresses(locations: Iterable[str], folder: Path) -> list[str]:
    """Without the folders that only the machine that made the lock has."""
    found = []
    for location in locations:
        if not is_local(location):
            found.append(without_user(location) if MASK in location else location)
        elif os.path.exists(path := folder / local_path(location)):
            found.append(str(path))
    return found
