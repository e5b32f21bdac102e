"""The addresses that a lock holds: free of secrets, and those that pip needs to install it."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from wheellock.core.addresses import (
    TOKEN_VARIABLE,
    VARIABLE,
    is_among,
    is_local,
    is_remote,
    local_path,
    path_tokens,
    without_password,
    without_user,
)
from wheellock.core.findings import Finding, error, note, warning
from wheellock.core.secrets import MASK, SECRET_PARAMETER, known_secrets, redact, remember_secret
from wheellock.core.wording import few
from wheellock.index.policy import IndexPolicy, default_index, identity, is_default_index

if TYPE_CHECKING:
    from packaging.version import Version

    from wheellock.index.client import IndexClient


class LockAddresses:
    """
    Spells the addresses of one lock. A part that may be a token is withheld, unless it is public already.

    ``public`` is the setting of that name, and ``old_text`` is what the lock holds now.
    """

    def __init__(self, public: Sequence[str], old_text: str) -> None:
        self._public = [*public, old_text]
        # For each token the variable that stands for it, and for each address how it was changed.
        self._variables: dict[str, str] = {}
        self._with_variables: dict[str, str] = {}
        self._without_login: list[str] = []

    def index(self, url: str) -> str:
        """For an index's line, a --find-links line or a word of the header's command. ${VARIABLES} stay as they are."""
        written = without_password(url)
        for token in path_tokens(written, self._public):
            remember_secret(token)
            number = f"_{len(self._variables) + 1}" if self._variables else ""
            variable = self._variables.setdefault(token, f"{TOKEN_VARIABLE}{number}")
            written = written.replace(token, f"${{{variable}}}")
        for variable in set(VARIABLE.findall(written)) - set(VARIABLE.findall(url)):
            self._with_variables[variable] = written
        if without_user(url) != url and without_user(written) == written:
            self._without_login.append(written)
        return written

    def in_text(self, text: str) -> str:
        """A line or a header of another lock, with each address in it spelled as ``index`` does."""
        return re.sub(r"""\w+://[^\s'"]+""", lambda address: self.index(address[0]), text)

    def file(self, url: str) -> str | None:
        """For a pylock file, which has no variables. None if the address cannot be given without a secret."""
        url = without_user(url)
        if not is_remote(url):
            return url
        secrets = [secret for secret in known_secrets() if secret in url.partition("://")[2].partition("/")[2]]
        secrets += [parameter["value"] for parameter in SECRET_PARAMETER.finditer(url)]
        return url if all(is_among(secret, self._public) for secret in secrets) else None

    def refusals(self, requirement_urls: Iterable[str], path: Path) -> list[Finding]:
        """Errors for requirements whose URL may hold a token. A lock must repeat those as the input spells them."""
        found = []
        for url in dict.fromkeys(requirement_urls):
            tokens = path_tokens(url, self._public)
            for token in tokens:
                remember_secret(token)
            if tokens:
                message = f"a part of {redact(url)} may be a token, and the lock would have to repeat it"
                fix = "Write that part as a ${VARIABLE} in the input. If it is no secret, list it under index.public."
                found.append(error("secret-in-lock", message, path, fix=fix))
        return found

    def findings(self, path: Path) -> list[Finding]:
        """What an installer must be given, because it was withheld from the lines so far."""
        found = []
        for variable, address in sorted(self._with_variables.items()):
            message = f"a part of {address} may be a token, so the lock has ${{{variable}}} in its place"
            fix = f"Set {variable} to it where the lock is installed. If it is no secret, list it under index.public."
            found.append(warning("token-withheld", message, path, fix=fix))
        for address in dict.fromkeys(self._without_login):
            message = f"the lock names {address} without its credentials"
            fix = "Give them in netrc where the lock is installed, or write them in the address as ${VARIABLES}."
            found.append(note("token-withheld", message, path, fix=fix))
        return found


def index_line_findings(
    index: IndexClient, lines: Sequence[str], pins: Mapping[str, Version], path: Path
) -> list[Finding]:
    """Warns of pins that pip, on this machine, would not find by the option ``lines`` of the lock at ``path``."""
    searched = _searched_by_pip(index.policy, lines, path.parent)
    if all(_comparable(source.url) in searched for source in index.policy):
        return []
    missed: dict[str, list[str]] = {}
    for name, version in pins.items():
        places = list(_places_with(index, name, version))
        if places and searched.isdisjoint(map(_comparable, places)):
            missed.setdefault(places[0], []).append(name)
    return [_unreachable(index.policy, place, names, path) for place, names in missed.items()]


def _searched_by_pip(policy: IndexPolicy, lines: Sequence[str], folder: Path) -> set[str]:
    pip = policy.connection
    indexes = [] if pip.no_index else [pip.index_url or default_index(), *pip.extra_index_urls]
    links, no_index = list(pip.find_links), pip.no_index
    for line in lines:
        option, *rest = re.split(r"[=\s]+", line.strip(), maxsplit=1)
        value = "".join(rest).strip("\"'")
        if option in ("-i", "--index-url"):
            indexes = [value]  # pip forgets the extra indexes of its settings too.
        elif option == "--extra-index-url":
            indexes.append(value)
        elif option in ("-f", "--find-links"):
            links.append(str(folder / local_path(value)) if is_local(value) else value)
            links.append(value)
        no_index = no_index or option == "--no-index"
    return set(map(_comparable, links if no_index else [*indexes, *links]))


def _places_with(index: IndexClient, name: str, version: Version) -> Iterator[str]:
    for source in index.policy.of(name):
        if version in index.listed_on(source, name).releases:
            yield source.url
    for place in index.policy.links:
        if version in index.linked_at(place, name):
            yield place.url


def _comparable(location: str) -> str:
    """One spelling of a place, in which a token and the variable that stands for it are the same."""
    location = VARIABLE.sub(lambda variable: os.environ.get(variable[1], MASK), location)
    if is_local(location):
        return os.path.abspath(local_path(location))
    return "default" if is_default_index(location) else redact(identity(location)).lower()


def _unreachable(policy: IndexPolicy, place: str, names: list[str], path: Path) -> Finding:
    shown = redact(identity(place))
    option = "--find-links" if any(place == each.url for each in policy.links) else "--extra-index-url"
    message = f"{few(sorted(names))} came from {shown}, where pip will not look when it installs this lock"
    return warning("index-not-in-lock", message, path, fix=f"Add `{option} {shown}` to the input, and lock again.")
