"""Shell commands: in scripts, makefiles and Dockerfiles, and in the steps of CI."""

from wheellock.pythons.sites.model import BRANCH, GIT_REF, LABEL, PIN, SKIP_LIST, Role, Site
from wheellock.pythons.sites.naming import NEGATIVE, OR_LATER, SIDE_WORK
from wheellock.pythons.sites.place import Place
from wheellock.pythons.sites.recognizer import Recognizer
from wheellock.pythons.sites.source import searcher

SUPPORTED = Site("array", Role.LIST, binding=True)
ARRAY = Site("array", Role.CHOICE, binding=True)
VARIABLE = Site("variable", Role.CHOICE)
FLOOR = Site("floor", Role.FLOOR)
BOUND = Site("an upper bound", Role.LOOK)
PATTERN = Site("a pattern to search for", Role.LOOK)
DISTRIBUTION = Site("a package that the distribution may lack for the next Python", Role.LOOK, provides=True)
PACKAGE = Site("a package that is named after a Python", Role.LOOK)
DENIAL = Site("a message that a Python is not supported", Role.LOOK)
PATH = Site("path", Role.LABEL)

_SCRIPT_KEYS = r"""(?x) (?:^|[._]) (?: run | script | commands? | bash | pwsh | powershell | sh | ps | cmd | install
    | addopts | init | on_(?:success|failure|finish) | (?:before|after)_\w+ ) $"""
# A test that compares nothing, such as `if [ -x python3.9 ]`, only uses a Python as any other command does.
_COMPARES = r"(?=.*(?:=|\s-(?:eq|ne|[lg][te]|like|match)\b|\b(?:grep|in|matches|strequal|version_\w+)\b))"
_TEST_OR_ARM = rf"""(?x) ^\s* (?: (?:\{{%-?\s*)? (?:(?:el)?if\b | \[\[?\ ) {_COMPARES} | ifn?eq\b   # A test.
    | [^\s(]+ (?:\s*\|\s*[^\s(]+)* \) (?:\s|$) )                   # An arm of a case."""
# The same within a line, as in a step of one line or after RUN.
_INNER_TEST_OR_ARM = r"""(?x) (?: (?: \[\  | \btest\ "?\$ | \bif\b ) [^;\]]*
        (?: [=!]=\ ? | \ (?:=~?|-eq|-ne|-(?:not)?(?:like|match|in)|equ|neq)\  ) (?: ["'][^"']* | [^\s"']* )
    | \bcase\ \S+\ in\ (?:.*;;\ )? [^\s)]*
    | \$\((?:findstring|filter|filter-out)\ [^,]* ) 3[._]?\d"""
_UNDER_TEST_OR_ARM = rf"""(^|\.)(el)?if {_COMPARES}.*3[._, ]*\d|3[._]?\d+["'*]*\)(\.|$)"""
_SETS_VARIABLE = r"""(?x) ^\W* (?:(?:export|local|readonly|set|ARG|ENV)\s+)? [\w:$]+ \s* [:?+]?= """
# The value of SKIP or of an option such as --skip-env, a word after pytest's `-k "not`, and a command that has to fail.
_LEAVES_OUT = rf"""(?x) {NEGATIVE} \w* \s* [=:]
    | \s-- (?:skip|ignore|exclude|deselect) (?:-(?:env|glob|python)s?)? \ \S*$
    | \ -[km]\ ["'][^"']* \bnot\ [\w-]*$
    | (?:^|:\ ["']?) \s* (?:!|unset) \ [^;&|]*$"""
_NAMES_REF = (
    r"\bgit (-C \S+ )?(checkout|switch|branch|tag|push|pull|fetch|merge|rebase|clone .*(-b|--branch))\b[^;&|]*$"
)
# backports-py39, and not a path or the value of an option.
_NAMES_PACKAGE = r"""\bpip3? install [^;&|]*(?<![^\s"'])(?<! -[a-z] )(?!python)[a-z][\w.]*([-_][a-z]+)*[-_]py$"""
# A bar within a pattern is no pipe. The shell's own ${TAG#cp39} searches too.
_SEARCHES = r"""(?x) (?<![\w-]) (?:sed|[ef]?grep|rg|findstr|awk|perl|rename|expr) \s
        (?: [^;&|] | (?<=[\w*])\|(?!\ ) )* $
    | \$\{ \w+ [/#%]+ [\w*]* $"""
_DENIES = r"no longer|not (yet )?support|unsupported|dropped|deprecated|end.of.life"
_INSTALLS_PACKAGE = r"""(?x) \b (?: (?:apt(?:-get)?|yum|(?:micro)?dnf|zypper) \s[^;&|]* \b(?:install|enable)
    | apk\ add | pacman\ -S\w* | module\ load ) \s [^;&|]* $"""
_HANDLES_FILES = r"(?<![\w/.-])(?<!python )(mv|cp|ln|ls|cd|cat|chmod|chown|mkdir|touch|tar|find|rsync)\s[^;&|]*$"
# lib/python3.9/site-packages is where a Python that was chosen elsewhere keeps its files.
_INSTALLED_FILES = r"(lib(64)?|include)/python$|\.cpython-$"


def is_script(place: Place) -> bool:
    """Whether the place lies in a script, or in a value of YAML that is one."""
    return place.source.kind.name == "script" or bool(searcher(_SCRIPT_KEYS)(place.field))


class Shell(Recognizer):
    """A line of a script. What the line does with a Python decides whether it follows the project's."""

    formats = ("script", "yaml")

    def site(self, place: Place) -> Site | None:
        if not is_script(place) or place.under(r"\bmatrix\.") or not place.is_python:
            return None
        return _as_exception(place) or _as_test(place) or self._as_declaration(place) or self._as_argument(place)

    def _as_declaration(self, place: Place) -> Site | None:
        if place.precedes(OR_LATER) or place.follows(r">=\s*$"):
            return FLOOR
        if place.follows(r"supported\w*=\(") and self.source.kind.name == "script":
            return SUPPORTED
        return ARRAY if place.follows(r"(versions|pythons)=\(") else None

    def _as_argument(self, place: Place) -> Site:
        if self._is_package_of_distribution(place):
            return DISTRIBUTION
        if place.follows(_NAMES_REF):
            return GIT_REF
        if place.follows(_NAMES_PACKAGE) and place.precedes(r"^[\w-]*([=<>~!\s\"']|$)"):
            return PACKAGE
        if place.follows(_SEARCHES):
            return PATTERN
        if place.follows(_INSTALLED_FILES) or (place.follows(_HANDLES_FILES) and not place.follows(r"/opt/python/")):
            return PATH
        if place.follows(r"^\s*@?(echo|printf)\s") and not place.precedes(r">(?!&2)|\|"):
            return DENIAL if place.in_line(_DENIES) else LABEL
        return VARIABLE if place.follows(_SETS_VARIABLE) and not place.mention.named else PIN

    def _is_package_of_distribution(self, place: Place) -> bool:
        """A distribution carries few Pythons. Fedora, and the deadsnakes archive for Ubuntu, have them all."""
        series, minor = place.membership[1], place.mention.python.minor
        has_neighbour = series and any(abs(python.minor - minor) == 1 for python in series.members)
        if has_neighbour or not searcher(_INSTALLS_PACKAGE)(place.command):
            return False
        is_fedora = "fedora" in self.source.lowered and not searcher("centos|rocky|alma")(self.source.lowered)
        return not is_fedora and "deadsnakes" not in self.source.lowered


def _as_exception(place: Place) -> Site | None:
    is_left_out = place.follows(_LEAVES_OUT) or place.under(rf"{NEGATIVE}\w*=\($")
    return SKIP_LIST if is_left_out else None


def _as_test(place: Place) -> Site | None:
    if place.follows(r"(<=?|!=|\s-l[te])\s*[\"'(]?$") and not _is_among_inequalities(place):
        return BOUND
    if place.in_line(_TEST_OR_ARM) or place.under(_UNDER_TEST_OR_ARM):
        return BRANCH
    if not place.in_line(_INNER_TEST_OR_ARM):
        return None
    picks_one_job = place.run < 2 and place.follows(r"""(=|-eq) ["']?(py)?$""") and place.in_line(SIDE_WORK)
    return None if picks_one_job and "pip install" not in place.after else BRANCH


def _is_among_inequalities(place: Place) -> bool:
    """As in [[ $V != 3.9 && $V != 3.10 ]], which lists Pythons as an arm of a case does."""
    item, _ = place.membership
    return bool(item and item not in place.nodes and "!=" in place.source.value(item))


RECOGNIZER = Shell
