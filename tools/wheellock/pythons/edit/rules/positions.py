"""Lists that are read by position, in which an item cannot come or go without shifting others."""

import re

from wheellock.pythons.sites.place import Use
from wheellock.pythons.sites.series import Series
from wheellock.pythons.syntax.tree import Kind

_PAIRED = r"""(?x) \b zip\( [^()]* \b{name}\b             # Python and Starlark.
    | \$\{{ {name}\[ \$?(\w+) \] (?s:.{{,2000}}) \$\{{ (?!{name}\[) \w+ \[ \$?\1 \]  # Two arrays with one index.
    | \$\{{ (?!{name}\[) \w+ \[ \$?(\w+) \] (?s:.{{,2000}}) \$\{{ {name}\[ \$?\2 \]"""
_FROM_START = r"\b{name}\[:?[1-9]"
_FROM_END = r"\b{name}\[(?:-[2-9]\]|-[1-9]:|:-[1-9])"


def read_by_position(use: Use, series: Series, shifts_start: bool) -> str | None:
    """Why the list must stay as long as it is. An item comes or goes at its start, or else at its end."""
    source = use.place.source
    if series.parent.kind not in (Kind.LIST, Kind.BLOCK):
        return None
    if len(use.place.keys) == 1 and "zip_keys" in source.text:
        is_zipped = any(use.place.key in re.findall(r"\w+", source.value(keys)) for _, keys in source.find("zip_keys"))
        return "zip_keys pairs each Python with an item of another list" if is_zipped else None
    if source.kind.name not in ("python", "bazel", "script"):
        return None
    assigned = re.search(r"(\w+)=\(", use.place.before + use.place.key)
    name = assigned[1] if assigned else use.place.key
    if not name.isidentifier() or source.text.count(name) < 2:
        return None
    if re.search(_PAIRED.format(name=name), source.text):
        return f"each item of {name} is paired with one of another list"
    is_descending = series.members[min(series.members)].start > series.members[max(series.members)].start
    index = _FROM_START if shifts_start != is_descending else _FROM_END
    if found := re.search(index.format(name=name), source.text):
        return f"line {source.line_at(found.start())} picks items of {name} by their position"
    return None
