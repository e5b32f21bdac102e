"""The README and other documents."""

import re
from bisect import bisect_left
from functools import cached_property

from wheellock.pythons.recognizers.text.claims import claims_support, lead_of
from wheellock.pythons.sites.model import OTHER_INTERPRETER, Role, Site
from wheellock.pythons.sites.naming import NEWEST_PYPY, OR_LATER
from wheellock.pythons.sites.place import Place
from wheellock.pythons.sites.recognizer import Recognizer
from wheellock.pythons.sites.source import searcher
from wheellock.pythons.syntax.tree import Kind, Node

FLOOR = Site("documented floor", Role.FLOOR)
REQUIREMENT = Site("documented floor", Role.FLOOR, lags=True)
CEILING = Site("documented range", Role.CEILING)
LIST = Site("a document", Role.CASE)
PYPY_LIST = Site("PyPy in a document", Role.SUBSET)
PYPY = Site("PyPy in a document, which obeys requires-python too", Role.LOOK)
TABLE = Site("a table of Pythons", Role.SUSPECT)
EXAMPLE = Site("an example in a document", Role.LOOK)
COMMAND = Site("a command in a document", Role.FLOOR)
DESCRIPTION = Site("what a command in a document does", Role.FLOOR)
REMARK = Site("a floor that may be one feature's", Role.LOOK)
RELEASE = Site("what one release supports", Role.LOOK)
PREVIEW = Site("a preview in a document", Role.LOOK)
EXCEPTIONS = Site("Pythons on which something does not work", Role.LOOK)
UNCLEAR = Site("a sentence that may not be about what is supported", Role.LOOK)
LINKED = Site("a link whose target is defined elsewhere", Role.SUSPECT)
PYPY_FLOOR = Site("a floor for PyPy, of which no later release is known", Role.LOOK)
HISTORY = Site("history", Role.KEEP)
FEATURE = Site("a fact about a feature", Role.KEEP)
ASIDE = Site("a passing mention in a document", Role.KEEP)

# The pages that say what is supported.
_FRONT_PAGE = r"""(?x) / (?: readme | install | contribut | index | intro | overview | quick_?-?start
    | (?:getting[-_]?)?start(?:ed)? | prereq | setup | build | develop | faq | about | requirements | hacking | compat
    | dependencies | [^/]*support | [^/]*instructions | agents\.md )
    [^/]* (?:/index\.\w+)? $"""
_DEEP_IN_PACKAGE = r"^/(?!doc)([^/]+/){3}"
_PAST = r"""(?x) \b (?: since(?!\ it\b) | as\ of | new\ in | added | dropped | drops? | removed | last | until
    | prior | previous(?:ly)? | deprecated | no\ longer | was | were | starting | introduced | version(?:changed|added)
    | only\ (?:available|on|in) | this\ only\ works | pep\ \d+\ (?:requires|needs)
    | released | will\ support ) \b
    | ^\W* \d{1,4} [-/] \d\d? [-/] \d{1,4}  # A dated entry.
"""
_OF_ONE_RELEASE = (
    r"^\W*latest release\W+v?\d|(?<!python )\b(version |release |v)[`*]*(?!3\.)\d+\.[\dx]+([^.;]|\.[\dx])*$"
    r"|(^|\s)v\d on c?python [^.;]*(\.\d[^.;]*)*$|^\W*(?!3\.)\d+\.[\d.]+( and later|\+|-[\d.]+)?: c?python [\d. -]*$"
    r"|\b(?!3\.)\d+\.[\d.]+ release\b([^.;]|\.[\dx])*$"
)
# "Tornado 6.2 requires Python", "Gemmi 0.7+ supports only Python", "(Celery 6.x) Python"
_PRODUCT_NEEDS = r"""(?x) ^[^.]* [a-z] (?<!python) \ \d+ (?:\.[\dx]+){0,2} \+?
    (?: \) | (?:\ only)? \ (?:requires|supports|needs|targets|works\ with) (?:\ only)? ) \ c?python\ (?:>=\ ?)? $"""
# "The unbuffered layer requires Python", "This example works on Python", and not "This package requires Python".
_PART_NEEDS = r"""(?x) (?:^\W*|\.\ +) (?:the|this)[ ]
    (?! [\w`*.-]* \ ? (?:package|library|project|module|code|software|version) )
    [^.]* (?:requires?|needs?|works\ (?:on|with)) \ c?python\ $
    | \bnote\ that\ [^.]* (?:requires|supports|needs) \ c?python\ $"""
# Python 3.9+ for lxml 6.0
_FOR_RELEASE = r"^[^.,;]{0,12} (for|from) (?!c?python)[\w-]+ v?\d+\.\d"
_DENIAL = (
    r"((\bnot|\bcannot|n't) (yet )?(support|work|available|tested)|\b(unsupported|except|broken|missing|avoid|planned)"
    r"|\bno (\w+ )?(wheels|binaries)|\bare experimental|\bend.of.life)"
)
_CONDITIONAL = r"\b(if|when|unless|only)\b|(^|[.(] ?)(on|in|with|for|under) c?python[\s\d.-]*$"
_FEATURE = r"""(?x) (?: ^ | [.(,]\ ? | \b(?:if|when)\ .* | available\  ) (?:on|in|with|for|under|using) \ c?python\s*$
    | \( (?:on|for) \ c?python \ (?:3\.\d+,?\ (?:and\ )?)+ $   # A later item of such a list.
    | for\ python\ versions (?!\ >=)"""
_BUILT_FOR = r"\b(wheels|binaries)\b[^.]* for python versions $"
_NO_OLDER = r"(>=|≥|&gt;=|%3E%3D(%20)?|at least( version)?|minimum\b[^.]{0,40})\s*(c?python\s*)?[`*]*$"
_TO = r"[`*]*( ?[-–‒]\s?|\.\.| ?-- ?|%E2%80%9[23]|%20(--|to)%20|\s+(to|through|thru|till|up to)\s+)[`*]*(python )?"  # noqa: RUF001
_BETWEEN = r"\bc?python (versions? )?between "
_NEEDS = r"(requires?|supports?|needs?|targets?|supported versions|(works|runs) (on|with)|make sure you\S* (are )?\w+)"
_REQUIRES = r"\b(requires?|needs?) ([^.]{0,30} and )?[`*]*c?python [`*]*$"
_TESTED = (
    r"\b(continuous integration|is tested|compatible|is supported( only)?) (for|on|with|against) c?python( \w+){0,2} $"
)
_LEADS_SUPPORTED = r"\b(support|available|wheels|tested)[^.]*\bc?python( versions?)?:? [\d.,`* and]*$"
_LISTED_AS_NEEDED = r"^[-*+] +(python|\[python\](\(\S+\))?) *\(?>= ?$"
_STARTS_SENTENCE = r"(^\W*|\. +)python $"
_IS_REQUIRED = r"^(\+| (or|and) \w+) is required(\.|$)"
_CALLED_OLDEST = r"^\W+(the )?(lowest|oldest|minimum)( supported)?( python)? version"
_ENVIRONMENT_WITH = r"\b(creat|mak|set)\w* [^.]*\benv(ironment)?\b[^.]* (with|using|running) python $"
_COMMENT_IN_SAMPLE = r"^\s+(#|>>>|//) "
_TOOL_TARGET = r"""`(target-version = "py|--py)$"""
# In Markdown and in reStructuredText.
_HEADING = re.compile(r"^(?:#{1,6} (.+)|(\S.*?)\r?\n[-=~^.*+#]{3,}\r?$)", re.MULTILINE)
_HEADING_OF_HISTORY = r"""(?x) ^\W* (?: change\ ?log | changes | (?:release\ |version\ )?history | release\ notes
    | revisions | what.s\ new | news | added | changed | fixed | removed ) \W*$
    | ^\W* (?:(?!c?python|pypy)[\w-]+\ )? v?\d+\.\d+ (?:\.\d+|\W*$) | \b20\d\d-\d\d-\d\d   # A release or its date."""
_ROW_OF_RELEASE = re.compile(r"\* - (?!C?Python)[^\n]*\d\.[\dx].*(?:\n +- .*)+\Z")
_BRANCH = r"(main|master|nightly)\b"
_ROW_OF_BRANCH = rf"^\W*{_BRANCH}[^|]*\|"
_CSV_ROW_OF_BRANCH = rf"""^ +{_BRANCH}[^"]*, *"(>= ?3\.\d+, ?)?[<>]=? ?$"""
_END_OF_LINK = re.compile(r"""^(?:\]\([^\s\d)]+\)| <[^\s\d>]+>`__?)""")
_FULL_STOP = re.compile(r"\.\s+(?=[A-Z])")
_LONG_RANGE, _PARAGRAPH = 3, 300
_RELEASE = re.compile(r"\W*v?\d+\.[\dx]")


class Prose(Recognizer):
    """A sentence is edited only where it states what is supported today."""

    formats = ("prose",)

    def site(self, place: Place) -> Site | None:
        site = self._statement(place)
        if place.is_in_phrase_of_pypy and not place.precedes(OR_LATER):
            return _of_supported_pypy(place) if site is LIST else OTHER_INTERPRETER
        return site

    def _statement(self, place: Place) -> Site | None:
        if place.line.lstrip().startswith("|") and place.line.count("|") > 2:
            return self._cell(place)
        if self._is_front_page and place.follows(_CSV_ROW_OF_BRANCH) and self._is_under_column_of_pythons(place):
            return FLOOR if place.follows(r">= ?$") else CEILING
        site = self._sentence(place)
        if site not in (FLOOR, CEILING, LIST):
            return site
        if place.precedes(r"^`_") and ".. _" in self.source.text:
            return LINKED
        if site is FLOOR and place.follows(r"\bpypy $") and place.mention.python.minor >= NEWEST_PYPY.minor:
            return PYPY_FLOOR
        if place.follows(_COMMENT_IN_SAMPLE) and not place.follows(rf"\b{_NEEDS}"):
            return ASIDE
        if not claims_support(place):
            return UNCLEAR
        # A page deep within a package may be a copy of another project's, whose floor is its own.
        is_own = self._is_front_page and not self.source.is_named(_DEEP_IN_PACKAGE)
        return REQUIREMENT if site is FLOOR and is_own and self._states_floor(place) else site

    def _sentence(self, place: Place) -> Site | None:
        if not place.is_python:
            return self._unnamed(place)
        is_supported = place.follows(r"\bsupported (only )?(on|by) c?python $") and place.precedes(OR_LATER)
        if (
            (searcher(_PAST)(place.between(_FULL_STOP)) and not is_supported)
            or searcher(r"\b(only from|passed)\b")(lead_of(place))
            or self._is_in_changelog(place)
            or _is_in_row_of_release(place)
        ):
            return HISTORY
        if place.follows(_OF_ONE_RELEASE) or place.follows(_PRODUCT_NEEDS) or place.precedes(_FOR_RELEASE):
            return RELEASE
        if place.precedes(r"^ (rc|alpha |beta )\d"):
            return PREVIEW
        if (end := self._end_of_range(place)) and not place.follows(_CONDITIONAL):
            return end
        is_feature = place.follows(_FEATURE) and not place.follows(_BUILT_FOR)
        if is_feature or (place.follows(_PART_NEEDS) and not self._is_front_page):
            return FEATURE
        if place.follows(r"\(python $") and place.precedes(OR_LATER):
            return REMARK
        if self._states_floor(place):
            return FLOOR
        if place.follows(r"3\.\d+\+\]\(\S+/badge/python-$") and place.precedes(r"^-[a-z]"):
            return FLOOR
        is_code = place.key == "code" or place.follows(r"(\bpy|\bcp|python[=:]?|[\"'_])$")
        if not self._is_front_page and (is_code or not _is_in_long_list_of_supported(place)):
            return EXAMPLE if is_code and not place.follows(r"lib/python$") else ASIDE
        starts_range = place.mention.joint and searcher(rf"^{_TO}3\.\d")(_rest_of_sentence(place))
        if starts_range or searcher(OR_LATER)(_after_link(_rest_of_sentence(place))) or place.follows(_NO_OLDER):
            return FLOOR
        is_upper_bound = place.follows(r">= ?3\.\d+, ?< ?$")
        if is_upper_bound or (_start_of_range(place) and place.run < 3):
            return CEILING
        if self._describes_command(place):
            return DESCRIPTION
        if is_code:
            return COMMAND if self._is_command(place) else EXAMPLE
        is_denied = place.follows(rf"{_DENIAL}[^.;]*(\.\d[^.;]*)*$") or place.precedes(rf"^([^.;]|\.\d)*{_DENIAL}")
        return EXCEPTIONS if is_denied else LIST

    def _unnamed(self, place: Place) -> Site | None:
        """As in "Requires 3.9+" and "supported: 3.9-3.12", which leave out the word Python."""
        if not self._is_front_page:
            return None
        if place.follows(rf"^\W*(\|\w+\| )?{_NEEDS}\W*$") and place.precedes(OR_LATER):
            return FLOOR
        if place.follows(r"python version \(currently $") or place.follows(r"^\W*for versions $"):
            return FLOOR if place.precedes(OR_LATER) and "python" in place.line.lower() else None
        if place.follows(r"\bat least $") and place.precedes(r"^\)? of python\b"):
            return FLOOR
        if place.follows(rf"/badge/python-3\.\d+{_TO}$"):
            return CEILING
        above = self.source.lowered[max(place.mention.start - _PARAGRAPH, 0) : place.mention.start]
        if place.follows(r"^[-*+] +>= ?$") and searcher(r"\npython versions?:\s+[-*+] +>= ?$")(above):
            return FLOOR
        is_supported = place.follows(rf"(^|\()supported:? (3\.\d+{_TO})?$") and "python" in above
        return self._end_of_range(place) if is_supported else None

    def _end_of_range(self, place: Place) -> Site | None:
        """A range of four or more Pythons says what is supported, on any page. A shorter one may be a feature's."""
        if place.follows(_DENIAL) or place.precedes(_DENIAL):
            return None
        if place.follows(_BETWEEN + "$") and place.precedes(r"^ and 3\.\d"):
            return FLOOR
        if place.follows(_BETWEEN + r"3\.\d+ and $"):
            return CEILING
        if last := searcher(rf"^{_TO}3\.(?P<minor>\d+)")(_rest_of_sentence(place)):
            return FLOOR if int(last["minor"]) - place.mention.python.minor >= _LONG_RANGE else None
        first = _start_of_range(place)
        return CEILING if first and place.mention.python.minor - int(first["minor"]) >= _LONG_RANGE else None

    def _states_floor(self, place: Place) -> bool:
        if place.precedes(OR_LATER):
            is_needed = place.follows(rf"\b{_NEEDS} c?python (versions? )?[`*]*v?$") or place.follows(_TESTED)
            return is_needed or (place.follows(_STARTS_SENTENCE) and place.precedes(_IS_REQUIRED))
        if place.follows(_LISTED_AS_NEEDED) or place.follows(r"\brequires at least python $"):
            return True
        if not self._is_front_page:
            return False
        is_required = place.follows(_REQUIRES) and place.precedes(r"^[`*]*(\.\s|\.?$)")
        return is_required or place.precedes(_CALLED_OLDEST) or place.follows(_TOOL_TARGET)

    def _is_command(self, place: Place) -> bool:
        """Whether it is a command to type, and the only Python in sight. One that shows its output is history."""
        paragraph = self.source.index.within(place.nodes[-1])
        is_alone = len(paragraph) == 1
        before_digits = place.follows(r"(\bcreate .*python=|(?<![\w/])python:|\btox (run )?-e ?py|--only[= ]cp)$")
        is_run = place.follows(r"(^|[$`] ?)\s*python$") and place.after.startswith(" -m ")
        is_plain = not place.mention.patch and not place.precedes(r"^-(?!slim[\s`]|\w*linux|macosx|win)")
        return is_alone and is_plain and (before_digits or is_run)

    def _describes_command(self, place: Place) -> bool:
        """Whether it says with which Python an environment is made, next to the command that makes it."""
        if (
            not place.follows(_ENVIRONMENT_WITH)
            or place.run > 1
            or not place.precedes(r"^[`*]*([.:,]\B|$| \(| install)")
        ):
            return False
        start = place.mention.start
        nearby = self.source.index.within(Node(Kind.TEXT, start - _PARAGRAPH, start + _PARAGRAPH), place.mention.python)
        commands = (Place(self.source, mention) for mention in nearby)
        return any(one.follows(r"\bcreate .*python=$") and self._is_command(one) for one in commands)

    def _is_under_column_of_pythons(self, place: Place) -> bool:
        """Whether it is in the last cell of a csv-table's row, and the last header names Python."""
        above = self.source.text[max(place.mention.start - _PARAGRAPH, 0) : place.mention.start]
        return place.precedes(r'^[^"]*"\s*$') and bool(searcher(r":header:.*python[^,\n]*\n")(above))

    def _is_in_changelog(self, place: Place) -> bool:
        """Whether the heading above it is that of a release, or of a list of them."""
        above = bisect_left(self._headings, (place.mention.start, ""))
        return bool(above and searcher(_HEADING_OF_HISTORY)(self._headings[above - 1][1]))

    @cached_property
    def _headings(self) -> list[tuple[int, str]]:
        return [(found.start(), found[1] or found[2]) for found in _HEADING.finditer(self.source.text)]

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
        if place.in_line(_ROW_OF_BRANCH) and self._is_front_page and place.follows(r"[<>]=? ?$"):
            return FLOOR if place.follows(r">= ?$") else CEILING
        is_history = column > 1 and _RELEASE.match(place.line)
        is_in_row_for_python = place.follows(r"^\W*c?python\W*\|[\s`]*((>=|≥) ?)?$")
        is_floor = is_in_row_for_python and (place.follows("[=≥] ?$") or place.precedes(OR_LATER))
        # A longer number takes one of the spaces that pad its cell, as a table in reStructuredText must stay aligned.
        has_room = place.mention.python.minor != 9 or place.precedes(r"^[^|]*  \|") or place.source.name.endswith(".md")
        if is_floor and has_room and self._is_front_page:
            return FLOOR
        return HISTORY if is_history or not self._is_front_page else TABLE


def _of_supported_pypy(place: Place) -> Site:
    """Only the first of several can go, as nothing says that the project runs on a PyPy which it does not name."""
    _, series = place.membership
    return PYPY_LIST if series and place.run > 1 and place.mention.python == min(series.members) else PYPY


def _is_in_long_list_of_supported(place: Place) -> bool:
    """As a long range does, it says what is supported on any page."""
    return place.follows(_LEADS_SUPPORTED) and place.run > _LONG_RANGE


def _is_in_row_of_release(place: Place) -> bool:
    """Whether it is a later cell of a list-table's row, of which the first names a release."""
    above = place.source.text[max(place.mention.start - _PARAGRAPH, 0) : place.mention.start]
    return place.follows(r"^\s+- ") and bool(_ROW_OF_RELEASE.search(above))


def _rest_of_sentence(place: Place) -> str:
    """It may go on in the next line."""
    return f"{place.after} {place.below.lstrip(' ')}" if re.match(r" *[\w*`]", place.below) else place.after


def _after_link(rest: str) -> str:
    """In "[Python 3.9](address) or later", the sentence goes on after the address."""
    return _END_OF_LINK.sub("", rest, count=1)


def _start_of_range(place: Place) -> re.Match[str] | None:
    lead = place.source.text[max(place.mention.start - 40, 0) : place.mention.start]
    return searcher(rf"3\.(?P<minor>\d+){_TO}\Z")(lead)


RECOGNIZER = Prose
