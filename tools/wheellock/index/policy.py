"""Which indexes to ask, and in what order, from the flags, the inputs, the settings and pip's own settings."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from urllib.parse import urlsplit

import msgspec
from msgspec.structs import replace
from packaging.utils import canonicalize_name

from wheellock.core.addresses import expand, is_local, is_remote, local_path, without_user
from wheellock.core.config import Config
from wheellock.core.errors import UsageError
from wheellock.core.paths import normal
from wheellock.core.secrets import redact, remember_secret
from wheellock.system.pip_settings import PipSettings, read_pip_settings, remember_credentials

# Some indexes take a token as a part of the path.
_TOKEN = re.compile(r"(?=.*\d)(?=.*[A-Za-z])(?![0-9a-f]{8}-[0-9a-f-]{27}$)[\w=-]{16,}")


class NamedIndexes(msgspec.Struct, frozen=True, kw_only=True):
    """What one place, such as the command line or a family's inputs, says about indexes. Addresses are as written."""

    index_url: str | None = None
    extra_index_urls: tuple[str, ...] = ()
    find_links: tuple[str, ...] = ()
    trusted_hosts: tuple[str, ...] = ()
    no_index: bool = False
    # Each a package's name, and the one index that it may come from.
    ties: tuple[tuple[str, str], ...] = ()
    # Each the name that uv or Poetry knows an index by, and its address. Their variables give credentials by that name.
    labels: tuple[tuple[str, str], ...] = ()


def merge_named(places: Iterable[NamedIndexes]) -> NamedIndexes:
    """
    All that several families name, for a command that serves the whole project.

    Of several main indexes the last stays main, and the others are asked before it. The first tie of a package wins.
    """
    named = [each for each in places if each != NamedIndexes()]
    mains = _each_once(each.index_url for each in named if each.index_url)
    extras = _each_once(url for each in named for url in each.extra_index_urls)
    ties = {canonicalize_name(name): url for each in reversed(named) for name, url in each.ties}
    return NamedIndexes(
        index_url=mains[-1] if mains else None,
        extra_index_urls=_each_once((*extras, *mains[:-1])),
        find_links=_each_once(place for each in named for place in each.find_links),
        trusted_hosts=_each_once(host for each in named for host in each.trusted_hosts),
        no_index=bool(named) and all(each.no_index for each in named),
        ties=tuple(sorted(ties.items())),
        labels=tuple(dict.fromkeys(label for each in named for label in each.labels)),
    )


def _each_once(values: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(values))


class Source(msgspec.Struct, frozen=True):
    """An index, or a place for --find-links. ``url`` may hold credentials. ``ambient``: only pip's settings name it."""

    url: str
    ambient: bool = False
    forbidden_means_absent: bool = False

    def __str__(self) -> str:
        return redact(_identity(self.url))


class IndexPolicy(msgspec.Struct, frozen=True):
    """``indexes`` are in the order in which they are asked. ``connection`` has the certificates, proxy and so on."""

    indexes: tuple[Source, ...]
    links: tuple[Source, ...]
    overrides: dict[str, Source]
    connection: PipSettings

    def of(self, name: str) -> tuple[Source, ...]:
        """The indexes that a package may come from."""
        return (self.overrides[name],) if name in self.overrides else self.indexes

    def of_the_machine(self) -> PipSettings:
        """For installing tools: pip's own main index, unless the project names it too, and then the default one."""
        own = {_identity(each.url) for each in self if not each.ambient}
        mirrors = tuple(url for url in [self.connection.index_url] if url and _identity(url) not in own)
        return replace(self.connection, index_url=None, extra_index_urls=mirrors, find_links=(), no_index=False)

    def for_tools(self) -> "IndexPolicy":
        """For installing wheellock's own tools, such as pip-tools."""
        urls = (*self.of_the_machine().extra_index_urls, default_index())
        return IndexPolicy((Source(urls[0], ambient=True),), (), {}, self.connection)

    def __iter__(self) -> Iterator[Source]:
        return iter((*self.indexes, *self.links, *self.overrides.values()))


def choose_policy(config: Config, inputs: NamedIndexes, options: NamedIndexes) -> IndexPolicy:
    pip, settings = read_pip_settings(), config.settings.index
    lenient = {_identity(_address(url, config.root)) for url in settings.forbidden_means_absent}

    def source(location: str, *, ambient: bool = False, folder: Path = config.root) -> Source:
        url = _address(location, folder)
        if not (ambient or is_remote(url) or local_path(url).exists()):
            raise UsageError("missing-index", f"there is no folder {location}", fix="Correct the path or address.")
        return Source(url, ambient, _identity(url) in lenient)

    def listed(flags: Sequence[str], own: Sequence[str], ambient: Sequence[str]) -> list[Source]:
        found = [source(each, folder=Path.cwd()) for each in flags] + [source(each) for each in own]
        return found + [source(each, ambient=True, folder=Path.cwd()) for each in ambient]

    own_main = inputs.index_url or (None if os.environ.get("PIP_INDEX_URL") else settings.url)
    if options.index_url or own_main:
        main = source(options.index_url, folder=Path.cwd()) if options.index_url else source(own_main or "")
    else:
        main = source(pip.index_url or default_index(), ambient=True, folder=Path.cwd())
    extras = listed(options.extra_index_urls, [*inputs.extra_index_urls, *settings.extra_urls], pip.extra_index_urls)
    return IndexPolicy(
        indexes=() if inputs.no_index or pip.no_index else _distinct([*extras, main]),
        links=_distinct(listed(options.find_links, inputs.find_links, pip.find_links)),
        overrides={canonicalize_name(name): source(url) for name, url in (*inputs.ties, *settings.packages.items())},
        connection=replace(pip, trusted_hosts=(*pip.trusted_hosts, *inputs.trusted_hosts)),
    )


def default_index() -> str:
    """The address that pip uses when nothing names another."""
    from pip._internal.models.index import PyPI

    return PyPI.simple_url


def _address(location: str, folder: Path) -> str:
    url = expand(location)
    if is_local(url):
        return normal(folder / local_path(url)).as_uri()
    try:
        parts = urlsplit(url)
        valid = is_remote(url) and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid:
        fix = "Give an http, https or file address, with any / or # in a password percent-encoded."
        raise UsageError("invalid-index", f"{url.rpartition('@')[2]} is not the address of an index", fix=fix)
    remember_credentials(url)
    for part in filter(_TOKEN.fullmatch, re.split(r"[/&]", f"{parts.path}/{parts.query}")):
        remember_secret(part)
    return url


def _identity(url: str) -> str:
    return without_user(url).rstrip("/")


def _distinct(sources: list[Source]) -> tuple[Source, ...]:
    """An index that is named twice keeps its first place, and any credentials that either naming gives."""
    found: dict[str, Source] = {}
    for source in sources:
        first = found.setdefault(_identity(source.url), source)
        if first.url == without_user(first.url):
            found[_identity(source.url)] = replace(first, url=source.url)
    return tuple(found.values())
