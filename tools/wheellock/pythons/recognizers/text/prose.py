"""The README and other documents."""

import re

from wheellock.pythons.sites.model import Role, Site
from wheellock.pythons.sites.naming import OR_LATER
from wheellock.pythons.sites.place import Place
from wheellock.pythons.sites.recognizer import Recognizer
from wheellock.pythons.sites.source import searcher

FLOOR = Site("documented floor", Role.FLOOR)
CEILING = Site("documented range", Role.CEILING)
LIST = Site("a document", Role.CASE)
TABLE = Site("a table of Pythons", Role.SUSPECT)
EXAMPLE = Site("an example in a document", Role.LOOK)
REMARK = Site("a floor that may be one feature's", Role.LOOK)
RELEASE = Site("what one release supports", Role.LOOK)
EXCEPTIONS = Site("Pythons on which something does not work", Role.LOOK)
HISTORY = Site("history", Role.KEEP)
FEATURE = Site("a fact about a feature", Role.KEEP)
ASIDE = Site("a passing mention in a document", Role.KEEP)

# The pages that say what is supported.
_FRONT_PAGE = r"""(?x) / (?: readme | install | contribut | index | intro | overview | quick_?-?start
    | getting[-_]?started | setup | build | develop | faq | about | requirements | hacking | compat
    | [^/]*support )
    [^/]* (?:/index\.\w+)? $"""
_PAST = r"""(?x) \b (?: since | as\ of | new\ in | added | dropped | drops? | removed | last | until | prior
    | previous(?:ly)? | deprecated | no\ longer | was | were | starting | introduced | version(?:changed|added)
    | only\ (?:available|on|in) | released ) \b
    | ^\W* \d{1,4} [-/] \d\d? [-/] \d{1,4}  # A dated entry.
"""
_OF_ONE_RELEASE = r"(?<!python )\b(version |release |v)[`*]*(?!3\.)\d+\.[\dx]+([^.;]|\.\d)*$"
_DENIAL = r"\b(not (yet )?(support|work|available|tested)|unsupported|except|broken)"
_FEATURE = r"(^|[.(,] ?|\b(if|when) .*|available )(on|in|with|for|under|using) c?python\s*$|for python versions"
_NO_OLDER = r"(>=|≥|&gt;=|%3E%3D|at least|minimum\b[^.]{0,40})\s*(c?python\s*)?[`*]*$"
_TO = r"[`*]*(\s?[-–]\s?|\.\.|\s+(to|through|thru|up to)\s+)[`*]*(python )?"  # noqa: RUF001
_NEEDS = r"(requires?|supports?|needs?|supported versions|(works|runs) (on|with))"
_REQUIRES = r"\b(requires?|needs?) ([^.]{0,30} and )?[`*]*c?python [`*]*$"
_RELEASE = re.compile(r"\W*v?\d+\.[\dx]")


class Prose(Recognizer):
    """A sentence is edited only where it states what is supported today."""

    formats = ("prose",)

    def site(self, place: Place) -> Site | None:
        if place.line.lstrip().startswith("|") and place.line.count("|") > 2:
            return self._cell(place)
        if not place.is_python:
            is_bare_floor = place.follows(rf"^\W*(\|\w+\| )?{_NEEDS}\W*$") and place.precedes(OR_LATER)
            return FLOOR if is_bare_floor and self._is_front_page else None
        if place.in_line(_PAST):
            return HISTORY
        if place.follows(_OF_ONE_RELEASE):
            return RELEASE
        if place.follows(_FEATURE):
            return FEATURE
        if place.follows(r"\(c?python $") and place.precedes(OR_LATER):
            return REMARK
        if place.follows(rf"\b{_NEEDS} c?python (versions? )?[`*]*$") and place.precedes(OR_LATER):
            return FLOOR
        if place.follows(_REQUIRES) and place.precedes(r"^[`*]*(\.\s|\.?$)") and self._is_front_page:
            return FLOOR
        is_code = place.key == "code" or place.follows(r"(\bpy|\bcp|python=?|[\"'])$")
        if not self._is_front_page:
            return EXAMPLE if is_code and not place.follows(r"lib/python$") else ASIDE
        # The sentence may go on in the next line.
        rest = f"{place.after} {place.below.lstrip(' ')}" if re.match(r" *[\w*`]", place.below) else place.after
        if searcher(rf"{OR_LATER}|^{_TO}3\.\d")(rest) or place.follows(_NO_OLDER):
            return FLOOR
        if searcher(rf"3\.\d+{_TO}\Z")(self.source.text[max(place.mention.start - 40, 0) : place.mention.start]):
            return CEILING
        if is_code:
            return EXAMPLE
        is_denied = place.follows(rf"{_DENIAL}[^.;]*(\.\d[^.;]*)*$") or place.precedes(rf"^([^.;]|\.\d)*{_DENIAL}")
        return EXCEPTIONS if is_denied else LIST

    @property
    def _is_front_page(self) -> bool:
        return "/" not in self.source.name or self.source.is_named(_FRONT_PAGE)

    def _cell(self, place: Place) -> Site | None:
        """A table with a row for each release is history. Another may say what is supported."""
        above = self.source.text[max(place.mention.start - 5000, 0) : place.mention.start].replace("\r", "")
        rows = above.rpartition("\n\n")[2].splitlines()
        header = next((row for row in rows if row.lstrip().startswith("|")), "").lower().split("|")
        column = place.before.count("|")
        is_python = place.is_python or (column < len(header) and "python" in header[column])
        if not is_python:
            return None
        if column == 1 and place.run > 1 and self._is_front_page:
            return LIST
        is_history = column > 1 and _RELEASE.match(place.line)
        return HISTORY if is_history or not self._is_front_page else TABLE


RECOGNIZER = Prose
