"""Which indexes to ask, and in what order, from the flags, the inputs, the settings and pip's own settings."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from urllib.parse import quote, urlsplit

import msgspec
from msgspec.structs import replace
from packaging.utils import canonicalize_name

from wheellock.core.addresses import (
    expand,
    is_local,
    is_remote,
    local_path,
    path_tokens,
    remember_written_secrets,
    without_user,
)
from wheellock.core.config import Config
from wheellock.core.errors import UsageError
from wheellock.core.paths import normal
from wheellock.core.secrets import redact, remember_secret
from wheellock.system.pip_settings import PipSettings, read_pip_settings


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


class IndexSource(msgspec.Struct, frozen=True):
    """An index, or a place for --find-links. ``url`` may hold credentials. ``ambient``: only pip's settings name it."""

    url: str
    ambient: bool = False
    forbidden_means_absent: bool = False

    def __str__(self) -> str:
        return redact(identity(self.url))


class IndexPolicy(msgspec.Struct, frozen=True):
    """
    Where packages may come from. ``indexes`` are in the order in which they are asked.

    ``connection`` has the certificates, proxy and so on. ``finds_collisions``: ask every index about every name.
    """

    indexes: tuple[IndexSource, ...]
    links: tuple[IndexSource, ...]
    overrides: dict[str, IndexSource]
    connection: PipSettings
    finds_collisions: bool = True

    @property
    def main(self) -> IndexSource | None:
        """The index of last resort, which is the public one if there is any."""
        return self.indexes[-1] if self.indexes else None

    def of(self, name: str) -> tuple[IndexSource, ...]:
        """The indexes that a package may come from."""
        return (self.overrides[name],) if name in self.overrides else self.indexes

    def for_tools(self) -> "IndexPolicy":
        """For wheellock's own tools, such as pip-tools: the machine's main index, and then pip's default."""
        pip = self.connection
        urls = [] if pip.no_index else filter(None, (pip.index_url, default_index()))
        lenient = {identity(each.url) for each in self if each.forbidden_means_absent}
        indexes = _distinct([IndexSource(_address(url, Path.cwd()), True, identity(url) in lenient) for url in urls])
        links = tuple(each for each in self.links if each.ambient)
        return IndexPolicy(indexes, links, {}, pip, finds_collisions=False)

    def __iter__(self) -> Iterator[IndexSource]:
        return iter((*self.indexes, *self.links, *self.overrides.values()))


def choose_policy(config: Config, inputs: NamedIndexes, options: NamedIndexes) -> IndexPolicy:
    pip, settings = read_pip_settings(), config.settings.index
    lenient = {identity(_address(url, config.root)) for url in settings.forbidden_means_absent}
    logins = {identity(_address(url, config.root)): login for name, url in inputs.labels if (login := _login_of(name))}

    def source(location: str, folder: Path, *, ambient: bool = False) -> IndexSource:
        url = _address(location, folder)
        if not (ambient or is_remote(url) or local_path(url).exists()):
            fix = "Correct the path. If it is an address, start it with https://."
            raise UsageError("missing-index", redact(f"there is no folder {location}"), fix=fix)
        if identity(url) in logins and url == without_user(url):
            url = url.replace("://", f"://{logins[identity(url)]}@", 1)
        for token in path_tokens(url, settings.public):
            remember_secret(token)
        return IndexSource(url, ambient, identity(url) in lenient)

    def sources(flags: Sequence[str], own: Sequence[str], ambient: Sequence[str]) -> list[IndexSource]:
        return [
            *(source(each, Path.cwd()) for each in flags),
            *(source(each, config.root) for each in own),
            *(source(each, Path.cwd(), ambient=True) for each in ambient),
        ]

    remember_written_secrets(settings.url or "")  # Even where something else outranks it.
    if options.index_url:
        main = source(options.index_url, Path.cwd())
    elif own_main := inputs.index_url or (None if os.environ.get("PIP_INDEX_URL") else settings.url):
        main = source(own_main, config.root)
    else:
        main = source(pip.index_url or default_index(), Path.cwd(), ambient=True)
    extras = sources(options.extra_index_urls, [*inputs.extra_index_urls, *settings.extra_urls], pip.extra_index_urls)
    ties = (*inputs.ties, *settings.packages.items())
    return IndexPolicy(
        indexes=() if inputs.no_index or pip.no_index else _default_last(_distinct([*extras, main])),
        links=_distinct(sources(options.find_links, inputs.find_links, pip.find_links)),
        overrides={canonicalize_name(name): source(url, config.root) for name, url in ties},
        connection=replace(pip, trusted_hosts=(*pip.trusted_hosts, *inputs.trusted_hosts, *options.trusted_hosts)),
    )


def default_index() -> str:
    """The address that pip uses when nothing names another."""
    from pip._internal.models.index import PyPI

    return PyPI.simple_url


def is_default_index(url: str) -> bool:
    def host(address: str) -> str:
        # Its former host name, which many old files still give, has this one label more.
        return (urlsplit(address).hostname or "").replace(".python.", ".").removeprefix("www.")

    try:
        return "pypi" in url.lower() and host(url) == host(default_index())
    except ValueError:  # It is no address, as a request for it will say.
        return False


def identity(url: str) -> str:
    """What two spellings of one index have in common."""
    return without_user(url).rstrip("/")


def _default_last(sources: tuple[IndexSource, ...]) -> tuple[IndexSource, ...]:
    """Anybody can publish any name on the default index, so it never outranks another, wherever it is named."""
    *extras, _ = sources
    if not any(is_default_index(each.url) for each in extras):
        return sources
    return tuple(sorted(sources, key=lambda each: is_default_index(each.url)))


def _login_of(label: str) -> str | None:
    """From the variables in which uv and Poetry look for the credentials of an index with this name."""
    name = re.sub(r"\W", "_", label).upper()
    for prefix in (f"UV_INDEX_{name}", f"POETRY_HTTP_BASIC_{name}"):
        user, password = (os.environ.get(f"{prefix}_{part}", "") for part in ("USERNAME", "PASSWORD"))
        if user or password:
            remember_secret(password or user)
            return f"{quote(user, safe='')}:{quote(password, safe='')}"
    return None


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
    return url


def _distinct(sources: list[IndexSource]) -> tuple[IndexSource, ...]:
    """An index that is named twice keeps its first place, and any credentials that either naming gives."""
    found: dict[str, IndexSource] = {}
    for source in sources:
        first = found.setdefault(identity(source.url), source)
        if first.url == without_user(first.url):
            found[identity(source.url)] = replace(first, url=source.url)
    return tuple(found.values())
