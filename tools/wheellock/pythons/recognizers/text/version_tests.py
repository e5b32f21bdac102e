"""Tests of the running Python: markers, ``sys.version_info`` and ``PY_VERSION_HEX``."""

import re
from itertools import pairwise

from wheellock.pythons.sites.model import Role, Site
from wheellock.pythons.sites.place import Place
from wheellock.pythons.sites.recognizer import BUILD_FORMATS, Recognizer, Scope
from wheellock.pythons.sites.source import searcher
from wheellock.pythons.syntax.tree import Kind, Node

MARKER = Site("a marker", Role.GATE)
TEST = Site("a version test", Role.GATE)
MESSAGE = Site("the message of a version test", Role.KEEP)
GUARD = Site("version guard", Role.FLOOR)
MESSAGE_OF_GUARD = Site("a guard that tests the minor version on its own", Role.LOOK)
MESSAGE_OF_RELEASE = Site("a message that names a release of the project", Role.LOOK)
UPPER_GUARD = Site("version guard", Role.CEILING, exclusive=True)
GUARD_OF_NEWEST = Site("version guard", Role.CEILING)
GUARD_OF_LIST = Site("version guard", Role.CHOICE)

_COMPARED = r"\s*([<>]=?|[=!~]=)\s*"
_TOO_OLD = r"""(?x) (?: (?:if|or) \  [\w.]+ (?:\[[\d:]+\])? \s* <
    | (?:if\ not|assert) \ \(? (?:sys\.)?version_info\S* \s* >=
    | assert\ \( \w*maj\w*,\ ?\w*min\w* \) \s* >=
    | if\ not\ \(? (?=\($) ) \s*\($"""  # if not (3, 9) <= sys.version_info
_TOO_NEW = r"""(?x) (?: if\ not\ \(? \(3,\ \d+\) \s*<=\s* sys\.version_info\S* \s* <
    | if\ sys\.version_info (?:\S* \s* >= | \s* >) ) \s*\($"""
_PAST_NEWEST = r"""(?x) (?: if\ not\ \(? \(3,\ \d+\) \s*<=\s* sys\.version_info\[0?:2\] \s* <=
    | if\ sys\.version_info\[0?:2\] \s* > ) \s*\($"""
_NOT_LISTED = r"if sys\.version_info\[0?:2\] not in [\[({][(\d,) ]*\($"
_TOO_OLD_TO_BUILD = (
    r"""^\s*if(\W+\S*py\S*(\.version_compare\('< ?| version_less "?)| not \S*py\S*\.version_compare\('>= ?)$"""
)
_TOO_NEW_TO_BUILD = r"""^\s*if\W+\S*py\S*(\.version_compare\('>= ?| version_greater_equal "?)$"""
_GUARDS_OF_SETUP = (
    (_TOO_OLD, GUARD),
    (_TOO_NEW, UPPER_GUARD),
    (_PAST_NEWEST, GUARD_OF_NEWEST),
    (_NOT_LISTED, GUARD_OF_LIST),
)
_GUARDS_OF_BUILD_SYSTEMS = ((_TOO_OLD_TO_BUILD, GUARD), (_TOO_NEW_TO_BUILD, UPPER_GUARD))
_STOPS_BUILD = r"^\s*(error\(|message\(\s*fatal_error)"
_SETUP = r"setup\.py[^/]*$"
_GUARDED = r"^if (.*version_info|\w+ < \(3, )"
_DEMANDS = r"requir|need|must|least|or later|\d\+"
_NAMES_RELEASE = r"""["'][a-z][\w-]* (?!3\.)v?\d+\.\d"""
_GIVES_UP = r"\b(raise|exit|assert)\b"


class VersionTests(Recognizer):
    """A comparison is never edited, but for the guard with which a build refuses a Python."""

    scope = Scope.PHRASE
    formats = (*BUILD_FORMATS, "source", "prose")
    cues = (
        "python_version",
        "python_full_version",
        "version_info",
        "_version_hex",
        "_minor_version",
        "poetry",
        "version_compare",
        "version_less",
        "version_greater",
        "version_minor",
    )

    def site(self, place: Place) -> Site | None:
        if place.follows(rf"\bpython_(full_)?version{_COMPARED}\\?[\"']$") and not place.follows(r"[.$]\{?python_v"):
            return MARKER
        if place.under(r"^tool\.poetry\..*dependencies\..+\.python$"):
            return MARKER
        if guard := self._guard(place) or self._as_message_of_guard(place):
            return guard
        if self.source.kind.name == "script" and place.under(rf"version_minor\W* less {place.mention.python.minor}\b"):
            return MESSAGE_OF_GUARD
        is_test = (
            place.follows(rf"version_info\S*{_COMPARED}\($")
            or place.follows(rf"(_HEX|_MINOR_VERSION|version_info(\.minor|\[1\])){_COMPARED}$")
            or place.precedes(rf"^[\d, ]*\){_COMPARED}(sys\.)?version_info")
        )
        is_message_of_assert = place.follows(r"\bassert\b.*version_info") and not self.source.is_named(r"setup\.py$")
        if is_test or (is_message_of_assert and place.is_python):
            return TEST
        if not place.is_python or not place.under(_GUARDED) or not place.in_line(_DEMANDS):
            return None
        # The message of a guard does what the guard does.
        if not self.source.is_named(_SETUP):
            return MESSAGE
        if place.follows(_NAMES_RELEASE):
            return MESSAGE_OF_RELEASE
        return GUARD_OF_NEWEST if place.follows(r"3\.\d+ ?(-|to|through) ?$") else GUARD

    def _guard(self, place: Place) -> Site | None:
        """The test with which a build refuses a Python. In Meson and CMake, its first statement must give up."""
        if self.source.kind.name == "script":
            found = next((site for test, site in _GUARDS_OF_BUILD_SYSTEMS if place.follows(test)), None)
            return found if found and searcher(_STOPS_BUILD)(place.below) else None
        return next((site for test, site in _GUARDS_OF_SETUP if self._is_guard(place, test)), None)

    def _as_message_of_guard(self, place: Place) -> Site | None:
        """What a guard says as it gives up follows the bound that it names."""
        for test, branch in pairwise(place.nodes):
            if not test.name.lower().startswith("if") or branch is not _first_branch(test):
                continue
            tested = [one for one in self.source.index.within(test) if one.start < branch.start]
            for bound in (Place(self.source, mention) for mention in tested):
                if site := self._as_message_of(place, self._guard(bound), bound.mention.python.minor):
                    return site
        return None

    def _as_message_of(self, place: Place, guard: Site | None, bound: int) -> Site | None:
        if guard not in (GUARD, UPPER_GUARD, GUARD_OF_NEWEST) or place.follows(_NAMES_RELEASE):
            return None
        if guard is GUARD:
            return GUARD if place.mention.python.minor == bound else None
        newest = bound - (guard is UPPER_GUARD)
        if place.precedes(r"^ ?(-|to|through) ?3\.\d"):
            return GUARD
        return {newest: GUARD_OF_NEWEST, newest + 1: UPPER_GUARD}.get(place.mention.python.minor)

    def _is_guard(self, place: Place, test: str) -> bool:
        if not self.source.is_named(_SETUP) or not place.follows(test):
            return False
        if "version_info" not in place.line and "python" not in place.below[:200].lower():
            return False
        return place.in_line(_GIVES_UP) or bool(searcher(rf"^([ \t].*\n)*?[ \t].*{_GIVES_UP}")(place.below))


def _first_branch(test: Node) -> Node | None:
    return next((child for child in test.children if child.kind is Kind.BLOCK), None)


def comparison_of(place: Place) -> str:
    """The operator of a test, with the running Python on its left."""
    if written := re.search(r"(version_info\s*)?([<>]=?|[=!]=)[\s\\\"'(]*$", place.before):
        # The whole of sys.version_info is longer than (3, 10), and so never equal to it.
        return {">": ">=", "<=": "<"}.get(written[2], written[2]) if written[1] else written[2]
    mirrored = re.match(r"\)\s*([<>]=?|[=!]=)", place.after)
    return mirrored[1].translate(str.maketrans("<>", "><")) if mirrored else ""


RECOGNIZER = VersionTests
