"""
Reads a page, JSON or HTML, in two steps: it is cut into entries at once, and an entry is decoded when it is needed.

A large project lists many thousands of files, of which a lock needs a few dozen.
"""

import re
from collections.abc import Sequence
from urllib.parse import urljoin, urlsplit

import msgspec

from wheellock.core.addresses import filename_in
from wheellock.index.files import File, Hashes

_API_MAJOR = "1"
_TAG = r"""
    <{name} \s
    ( (?: [^<>"']++ | "[^"]*+" | '[^']*+' | ["'] ){{0,64}}+ )    # The attributes. A quoted value may hold a >.
    >
"""
_ANCHOR = re.compile(_TAG.format(name="a"), re.IGNORECASE | re.VERBOSE)
_META = re.compile(_TAG.format(name="meta"), re.IGNORECASE | re.VERBOSE)
_BASE = re.compile(_TAG.format(name="base"), re.IGNORECASE | re.VERBOSE)
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_ATTRIBUTE = re.compile(
    r"""(?x)
    ([^\s=/"']+)                                            # Its name,
    (?: \s*=\s* (?: "([^"]*)" | '([^']*)' | (\S*) ) )?      # and perhaps a value, in either quotes or none.
    """
)
# Nearly every anchor starts so, and then its other attributes need not be read to know its file.
_PLAIN_LINK = re.compile(r'href="([^"#?&]*)["#?]')
_SIGN_IN = re.compile(r"""(?ix) \b (?: password | (?:sign|log) [ _-]? (?:in|on) | sso | saml\w* | oauth2? ) \b""")


class Outline(msgspec.Struct, frozen=True):
    """A page cut into entries, each with its file's name. Relative links start from ``base``."""

    is_json: bool
    base: str
    filenames: Sequence[str]
    entries: list[bytes | msgspec.Raw]
    status: str
    status_reason: str

    @property
    def separator(self) -> bytes:
        """What ``decode_entries`` expects between entries."""
        return b"," if self.is_json else b"\0"

    def naming(self, text: str) -> "Outline":
        """With only the files whose names hold the text."""
        kept = [at for at, filename in enumerate(self.filenames) if text in filename]
        filenames, entries = [self.filenames[at] for at in kept], [self.entries[at] for at in kept]
        return msgspec.structs.replace(self, filenames=filenames, entries=entries)


class _Meta(msgspec.Struct, rename="kebab"):
    """A JSON page's ``meta``."""

    api_version: str = "1.0"


class _ProjectStatus(msgspec.Struct):
    """A JSON page's ``project-status``, of PEP 792."""

    status: str = "active"
    reason: str | None = None


class _RawEntries(msgspec.Struct):
    """A JSON page with its entries still encoded."""

    files: list[msgspec.Raw] = []
    meta: _Meta = msgspec.field(default_factory=_Meta)


class _Named(msgspec.Struct, gc=False):
    """An entry, of which only the name is decoded."""

    filename: str


class _NamedEntries(msgspec.Struct, rename="kebab"):
    """A JSON page with only the names of its files."""

    files: list[_Named]
    project_status: _ProjectStatus | None = None


def outline(body: bytes, content_type: str, url: str) -> Outline:
    """Raises ValueError, with the reason, if it is not a page that we can read."""
    if "json" in content_type:
        return _json_outline(body, url)
    if "html" in content_type:
        return _html_outline(body, url)
    raise ValueError(f"its type is {content_type or 'not given'}")


def decode_entries(joined: bytes, base: str, *, is_json: bool) -> list[File]:
    """Raises ValueError."""
    if is_json:
        files = msgspec.json.decode(b"[%b]" % joined, type=list[File])
    else:
        files = [_anchor_file(_attributes(anchor)) for anchor in joined.decode().split("\0")]
    for file in files:
        file.page = base
        if "[" in file.url or "]" in file.url:  # A broken host is refused here, and not when it is followed.
            urlsplit(file.url)
    return files


def asks_to_sign_in(html: bytes, name: str) -> bool:
    """For a page with no files. The project's own name, such as flask-login, says nothing."""
    text = html[: 1 << 20].decode(errors="replace")
    if name:
        text = re.sub("[-_.]+".join(map(re.escape, name.split("-"))), "", text, flags=re.IGNORECASE)
    return bool(_SIGN_IN.search(text))


def _json_outline(body: bytes, url: str) -> Outline:
    raw = msgspec.json.decode(body, type=_RawEntries)
    _check_api_version(raw.meta.api_version)
    named = msgspec.json.decode(body, type=_NamedEntries)
    status = named.project_status or _ProjectStatus()
    return Outline(True, url, [each.filename for each in named.files], [*raw.files], status.status, status.reason or "")


def _html_outline(body: bytes, url: str) -> Outline:
    text = _COMMENT.sub("", body.decode(errors="replace").replace("\0", ""))
    first_anchor = _ANCHOR.search(text)
    head = text[: first_anchor.start()] if first_anchor else text
    meta = {tag.get("name"): tag.get("content", "") for tag in map(_attributes, _META.findall(head))}
    _check_api_version(meta.get("pypi:repository-version", "1.0"))
    base = _attributes(found[1]).get("href", "") if (found := _BASE.search(head)) else ""
    anchors = _ANCHOR.findall(text)
    return Outline(
        is_json=False,
        base=urljoin(url, base),
        filenames=[filename_in(_link(anchor)) for anchor in anchors],
        entries=[anchor.encode() for anchor in anchors],
        status=meta.get("pypi:project-status", "active"),
        status_reason=meta.get("pypi:project-status-reason", ""),
    )


def _check_api_version(version: str) -> None:
    """PEP 629: a later minor version only adds things, but a later major one may mean anything."""
    if version.partition(".")[0].strip() not in ("", "0", _API_MAJOR):
        raise ValueError(f"it is of version {version[:20]} of the Simple API, and only {_API_MAJOR}.x can be read")


def _link(anchor: str) -> str:
    plain = _PLAIN_LINK.match(anchor)
    # In &#43; the # starts no fragment, but the pattern stops at the & and so does not match.
    return plain[1] if plain else _attributes(anchor).get("href", "")


def _attributes(tag: str) -> dict[str, str]:
    values = {name.lower(): double or single or bare for name, double, single, bare in _ATTRIBUTE.findall(tag)}
    if "&" not in tag:
        return values
    from html import unescape

    return {name: unescape(value) for name, value in values.items()}


def _anchor_file(attributes: dict[str, str]) -> File:
    url, _, fragment = attributes.get("href", "").partition("#")
    metadata = attributes.get("data-core-metadata") or attributes.get("data-dist-info-metadata") or "false"
    return File(
        filename_in(url),
        url,
        msgspec.convert(_digests(fragment), Hashes),
        attributes.get("data-requires-python"),
        yanked=attributes.get("data-yanked") or "data-yanked" in attributes,
        upload_time=attributes.get("data-upload-time"),
        core_metadata=_digests(metadata) or metadata != "false",
    )


def _digests(text: str) -> dict[str, str]:
    return dict(re.findall(r"(\w+)=(\w+)", text))
