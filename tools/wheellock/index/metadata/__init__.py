"""Core metadata: what a wheel or an sdist says that it is and needs."""

import re

import msgspec

_END_OF_FIELDS = re.compile(rb"\n\r?\n")
_FIELD = re.compile(
    r"""(?xim)
    ^(Metadata-Version|Name|Version|Dynamic|Requires-Python|Requires-Dist|Provides-Extra|Project-URL|Home-page):
    (.* (?:\n[ \t].*)* )        # An indented line continues the field.
    """
)


class Metadata(msgspec.Struct, frozen=True):
    """
    What a wheel or an sdist says of itself. ``static`` is False for an sdist whose dependencies only a build can tell.

    Such an sdist is ``hinted`` if ``requires`` has what it needed where it was packed, which may differ elsewhere.
    """

    name: str = ""
    version: str = ""
    requires_python: str | None = None
    requires: tuple[str, ...] = ()
    extras: tuple[str, ...] = ()
    static: bool = True
    # Each a label and an address, from Project-URL and Home-page.
    urls: tuple[tuple[str, str], ...] = ()
    hinted: bool = False

    def render(self) -> bytes:
        """A METADATA file with all that a resolver reads."""
        lines = ["Metadata-Version: 2.1", f"Name: {self.name}", f"Version: {self.version}"]
        if self.requires_python:
            lines.append(f"Requires-Python: {self.requires_python}")
        lines += [f"Provides-Extra: {extra}" for extra in self.extras]
        lines += [f"Requires-Dist: {requirement}" for requirement in self.requires]
        return "".join(f"{line}\n" for line in lines).encode()


def parse_metadata(data: bytes) -> Metadata:
    fields = parse_fields(data)
    name, version, python = (fields.get(each, [""])[0] for each in ("name", "version", "requires-python"))
    labelled = (each.partition(",") for each in fields.get("project-url", ()))
    urls = [(label.strip(), url.strip()) for label, _, url in labelled]
    urls += [("Homepage", url) for url in fields.get("home-page", ()) if "://" in url]
    requires, extras = (tuple(fields.get(each, ())) for each in ("requires-dist", "provides-extra"))
    return Metadata(name, version, python or None, requires, extras, urls=tuple(urls))


def parse_fields(data: bytes) -> dict[str, list[str]]:
    """The fields that we use, by lower-case name. The email package takes longer than the request did."""
    # The description, which follows the first blank line, is most of the file.
    head = _END_OF_FIELDS.split(data, maxsplit=1)[0].decode("utf-8-sig", errors="replace")
    fields: dict[str, list[str]] = {}
    for name, value in _FIELD.findall(head):
        fields.setdefault(name.lower(), []).append(" ".join(value.split()))
    return fields
