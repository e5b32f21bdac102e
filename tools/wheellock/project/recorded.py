"""What another tool's lock records about indexes and versions, beyond what its inputs say."""

from pathlib import Path

from msgspec.structs import replace
from packaging.utils import canonicalize_name

from wheellock.core.addresses import is_local, local_path, without_user
from wheellock.core.config.indexes import IndexSettings
from wheellock.core.config.locks import LockFamily
from wheellock.core.plan import Plan
from wheellock.core.secrets import MASK
from wheellock.index.policy import NamedIndexes
from wheellock.locks.files import LockFile, Provenance
from wheellock.locks.formats.command import Command, parse_options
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
    )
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
    source = lock.path if lock.exists else lock.provenance.model
    lines = Command(options=parse_options(" ".join(read_lock(source).options) if source else ""))
    command = _with_pip_arguments(lock.provenance.command)

    def addresses(option: str) -> list[str]:
        found = [_address(each, lock.provenance.folder or lock.path.parent) for each in command.values(option)]
        found += [_address(each, lock.path.parent) for each in lines.values(option)]
        return [each for each in found if each]

    known = (named.index_url, settings.url, *named.extra_index_urls, *settings.extra_urls, *settings.packages.values())
    identities = {without_user(url).rstrip("/") for url in known if url}
    extras = [url for url in addresses("extra-index-url") if without_user(url).rstrip("/") not in identities]
    return replace(
        named,
        index_url=named.index_url or (None if settings.url else next(iter(addresses("index-url")), None)),
        extra_index_urls=tuple(dict.fromkeys((*named.extra_index_urls, *extras))),
        find_links=tuple(dict.fromkeys((*named.find_links, *addresses("find-links")))),
        trusted_hosts=(*named.trusted_hosts, *command.values("trusted-host"), *lines.values("trusted-host")),
        no_index=named.no_index or lines.switch("index") is False,
    )


def _with_pip_arguments(command: Command) -> Command:
    return command.with_defaults(parse_options(" ".join(command.values("pip-args"))))


def _address(location: str, folder: Path) -> str | None:
    """None for a folder of the machine that made the lock."""
    if is_local(location):
        path = folder / local_path(location)
        return str(path) if path.exists() else None
    return without_user(location) if MASK in location else location
