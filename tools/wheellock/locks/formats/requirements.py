"""Reads a lock in the requirements format, and remembers where each part of it lies."""

import re
from collections.abc import Iterator
from functools import cached_property, lru_cache
from pathlib import Path

import msgspec
from msgspec.structs import replace
from packaging.utils import canonicalize_name

from wheellock.core.addresses import filename_in
from wheellock.core.errors import InputError
from wheellock.core.requirements import parse_requirement, parse_version
from wheellock.core.secrets import redact
from wheellock.locks.formats.model import Lock, Pin

_STATEMENT = re.compile(
    r"""
    ^[^\S\n]*+
    (?P<code>[^\s\#]
        (?: (?:\ {4}--hash=sha256:.{64}\ \\\n (?!\Z))++     # The usual lines of hashes, which are most of a lock,
          | [^\n\#]* \\ [^\S\n]*+ \n                        # any other line that ends in a backslash,
          | (?=[^\n]*\\\n) (?>[^\n]*?\S\#) [^\n]*+ \n       # even after the # of an address,
        )*
        [^\n]*+                                             # and the last line.
    )\n
    (?P<comments>(?:
        [^\S\n]+\#[^\n]*\n                                  # Indented comments belong to it,
        | \#\ via\b[^\n]*\n(?:\#\ {3}[^\n]*\n)*             # as does a "via" that a formatter has outdented.
    )*)
    """,
    re.MULTILINE | re.VERBOSE,
)
_PLAIN_PIN = re.compile(r"(?P<name>[A-Za-z0-9][\w.-]*)==(?P<version>[\w.!+-]+)")
_EDITABLE = re.compile(r"(?:-e|--editable)[= ]*")
_INCLUDE = re.compile(r"(?:-r|--requirement)[= ]*+(\S+)")
# uv and pip-compile write a folder, a local file or a repository as a bare path or address.
_BARE_LOCATION = re.compile(r"[./~$]|[\w+]+:|[\w.-]+[/\\]")
_USUAL_HASH_LINE = " \\\n    --hash=sha256:"
_SHA256 = re.compile(r"--hash[= ]+sha256:([0-9a-z]+)")
# The closing block of pins that pip-compile sets apart, or of the names that it or uv left out.
FOOTER_TITLE = re.compile(
    r"""
    \#(?<![^\n]\#)\ (?:  # As ^ would, but a search for a pattern that starts with plain text is ten times faster.
        The\ following\ packages\ (?: are\ considered\ to\ be\ unsafe | were\ excluded )
      | WARNING:\ The\ following\ packages
    ) .*\n
    (?: \#\ \S+\ .*\n )*  # More lines of prose. A package's name has no space.
    """,
    re.VERBOSE,
)
OMITTED_NAME = re.compile(r"^# ([A-Za-z0-9][\w.-]*)(?:==\S+)?(?: +# via.*)?\n", re.MULTILINE)
_FIX = "Correct the line, or delete the lock and lock again."


class Statement(msgspec.Struct, frozen=True):
    """One requirement or option of a lock, with the comments that belong to it."""

    start: int
    end: int
    line: int
    # As written, up to the first comment; and from there on.
    code: str
    comments: str
    pin: Pin | None = None

    @property
    def text(self) -> str:
        """The code on one line."""
        return _one_line(self.code)


class LockDocument(msgspec.Struct, frozen=True, dict=True):
    """A lock's text, with LF line ends, and what it holds."""

    text: str
    statements: tuple[Statement, ...]
    # Where the closing block starts, or the end of the text.
    footer: int

    @cached_property
    def lock(self) -> Lock:
        pins, options, includes, loose = [], [], [], []
        for statement in self.statements:
            if statement.pin:
                pins.append(statement.pin)
            elif include := _INCLUDE.fullmatch(statement.text):
                includes.append(include[1])
            elif statement.code.startswith("-"):
                options.append(statement.text)
            else:
                loose.append(statement.line)
        omitted = frozenset(map(canonicalize_name, OMITTED_NAME.findall(self.text, self.footer)))
        return Lock(tuple(pins), tuple(options), tuple(loose), tuple(includes), omitted)


@lru_cache(maxsize=256)
def parse_document(text: str, path: Path) -> LockDocument:
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    text += "\n" if text and not text.endswith("\n") else ""
    title = FOOTER_TITLE.search(text)
    return LockDocument(text, tuple(_statements(text, path)), title.start() if title else len(text))


def split_comments(comments: str) -> tuple[tuple[str, ...], list[str]]:
    """The names in the "via" annotation, and the other comments."""
    via, others, listing = list[str](), [], False
    for line in filter(None, (each.strip(" \t\\") for each in comments.split("\n"))):
        words = line.removeprefix("#").strip()
        if listing and line.startswith("#   "):
            via.append(words)
        elif words.startswith("via "):
            via += words.removeprefix("via ").split(", ")
        elif words != "via":
            others.append(line)
        listing = words == "via" or (listing and line.startswith("#   "))
    return tuple(via), others


def _statements(text: str, path: Path) -> Iterator[Statement]:
    line, counted = 1, 0
    for match in _STATEMENT.finditer(text):
        line, counted = line + text.count("\n", counted, match.start()), match.start()
        whole = text[match.start("code") : match.end() - 1]
        code = _before_comments(whole)
        try:
            pin = _pin(code, whole[len(code) :])
        except ValueError as problem:
            message = f"{redact(_one_line(code))[:200]!r} is not a requirement: {problem}"
            raise InputError("invalid-requirement", message, path, line, _FIX) from None
        yield Statement(match.start(), match.end(), line, code, whole[len(code) :], pin and replace(pin, line=line))


def _before_comments(text: str) -> str:
    """A # starts a comment only after a space: an address may hold one."""
    at = text.find("#")
    while at > 0 and not text[at - 1].isspace():
        at = text.find("#", at + 1)
    return text if at < 0 else text[:at].rstrip().removesuffix("\\").rstrip()


def _one_line(code: str) -> str:
    return " ".join(code.replace("\\\n", " ").split())


# Sibling locks repeat nearly all their statements.
@lru_cache(maxsize=1 << 14)
def _pin(code: str, comments: str) -> Pin | None:
    # Hashes in the usual layout are most of a lock. To split them off costs far less than to read them as options.
    start, *digests = code.split(_USUAL_HASH_LINE)
    if not "".join(digests).encode().isalnum():
        start, digests = code, []
    text = _one_line(start).replace("\u200b", "").replace("\ufeff", "")
    editable = _EDITABLE.match(text)
    if text.startswith("-") and not editable:
        return None
    requirement, _, options = text[editable.end() if editable else 0 :].partition(" --")
    pin = _requirement(requirement, bare=bool(editable))
    return pin and replace(
        pin,
        hashes=frozenset([*_SHA256.findall(f"--{options.lower()}"), *map(str.lower, digests)]),
        via=split_comments(comments)[0],
        editable=bool(editable),
        spelling=f"-e {pin.spelling or pin}" if editable else pin.spelling,
    )


def _requirement(text: str, *, bare: bool) -> Pin | None:
    if (plain := _PLAIN_PIN.fullmatch(text)) and (version := parse_version(plain["version"])):
        return Pin(canonicalize_name(plain["name"]), version)
    has_address = bare or _BARE_LOCATION.match(text) or "@" in text.partition(";")[0]
    spelled, *markers = re.split(r"\s;|;\s" if has_address else ";", text, maxsplit=1)
    marker = markers[0].strip() if markers else None
    if marker and has_address:
        parse_requirement(f"name ; {marker}")  # Only to check it: packaging may take it for a part of the address.
    if _BARE_LOCATION.match(text) or (bare and " @ " not in text):
        return Pin(_name_in(spelled), None, url=spelled.strip(), marker=marker, spelling=spelled.strip())
    requirement = parse_requirement(text)
    exact = re.fullmatch(r"===?([^,]+)", str(requirement.specifier))
    version = parse_version(exact[1]) if exact else None
    if not (version or requirement.url):
        return None
    extras = frozenset(map(canonicalize_name, requirement.extras))
    return Pin(canonicalize_name(requirement.name), version, url=requirement.url, marker=marker, extras=extras)


def _name_in(location: str) -> str:
    """Empty where the address does not tell: only the input can then name the package."""
    named = re.search(r"[#&]egg=([\w.-]+)", location) or re.match(r"([\w.]+)-\d.*\.whl", filename_in(location))
    return canonicalize_name(named[1]) if named else ""
