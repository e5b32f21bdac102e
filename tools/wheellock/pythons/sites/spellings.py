"""Finds what may be a Python version in any text, and writes another version the same way."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain

from msgspec import Struct
from msgspec.structs import replace

from wheellock.core.python import Python

# 3.13t, 3.13-ft, 3_13_ft, 3.13-nogil.
_THREADING = r"(?P<threading>t(?![a-z])|[-_]ft(?![a-z])|-nogil|-freethreaded)?"
# A 3 that starts a number, as it also does after the %20 of a web address.
_THREE = r"3(?:(?<!\d3)|(?<=%\w\w3))"
# 3.12, 3_12, 3\.12, (3, 12) or 312, then perhaps .1, rc2, t and -dev.
# It starts with a literal, which the regex engine finds fastest; what stands before is matched afterwards.
_VERSION = re.compile(
    rf"""{_THREE}(?P<joint>[._]|\\\.|,\ ?|)(?P<minor>[1-9]\d?)(?!\d)
    (?:(?<=cp3[3-7])m(?![a-z]))?  # The flag in cp37m, which later Pythons lack.
    (?P<patch>\.\d+)?(?P<preview>-?(?:alpha|beta|rc|a|b)[.-]?\d+|(?<=\.0)-0(?![\w.]))?{_THREADING}(?P<dev>-dev\b)?""",
    re.VERBOSE | re.ASCII,
)
# In py3{11,12}, cp31[0-2] and cp3[89]: the braces, the stem py3 before them, and each item within them.
_BRACES = re.compile(r"\{(?<=[\w.]\{)[\w.,\- ]{1,200}\}", re.ASCII)
_BRACKETS = re.compile(r"\[(?<=[\d.]\[)(?:\d-\d|\d{1,10})\]", re.ASCII)
# A regular expression has a group in their place, which may hold brackets: cp3(9|10), 3\.(9|1[0-2]).
_GROUP = re.compile(r"\((?<=[\w.]\()\d[\dt|\[\]-]{0,80}\)", re.ASCII)
_STEM = re.compile(
    r"(?<![\w.])(?P<prefix>[A-Za-z]*)(?P<digits>3(?:\\?\.)?(?:\d|(?P<group>\((?:\d+\|)*)\d)?|)$", re.ASCII
)
_IN_GROUP = re.compile(r"(?<=[(|])(?P<pypy>)(?P<digits>\d+)(?P<threading>t?)(?=[|)])")
_IN_BRACES = re.compile(rf"(?<!\w)(?<!\w\.)(?P<pypy>py)?(?P<digits>\d+(?:\.\d+)*){_THREADING}(?!\w)")
_IN_BRACKETS = re.compile(r"(?P<pypy>)(?P<digits>\d)(?P<threading>)")
_ITEMS = {"{": _IN_BRACES, "[": _IN_BRACKETS, "(": _IN_GROUP}
# What leads the digits in pypy-3.10, python:3.12, py312 and cp312, and not in numpy-3.12 or h5py-3.12.
_INTERPRETER = re.compile(
    r"""(?: (?P<other>pypy|graalpy|(?<![a-z])pp|(?:micro|iron|i)python)[-_@:]?
    | python[-_:@/]?
    | \{[cp],[cp]\}p  # CPython and PyPy at once.
    | (?<![a-z\d])(?:c?py[-_]?|cp|pip|venv[-_]?)
    | (?<=\d)(?-i:Py) )$""",
    re.IGNORECASE | re.VERBOSE | re.ASCII,
)
# PY_VERSION_HEX < 0x030C0000, PY_MINOR_VERSION < 12 and sys.version_info.minor < 12. Each starts with a literal.
_HEX_TEST = re.compile(r"PY_VERSION_HEX\s*[<>=!]=?\s*(0x0?3(?P<minor>[\da-fA-F]{2})(?P<patch>[\da-fA-F]{2})\w\w)\b")
_MINOR_TESTS = (
    r"PY_MINOR_VERSION\s*[<>=!]=?\s*([0-9]{1,2})\b",
    r"version_info(?:\.minor|\[1\])\s*[<>=!]=?\s*([0-9]{1,2})\b",
)
_LIMITED_API = re.compile(r"LIMITED_API\W{1,8}0x0?3([\da-fA-F]{2})0000\b")
# The v in "Python v3.9", in python-release: v3.9, and in that value on its own.
_V_OF_PYTHON = re.compile(r"""(?:\bPython |\bpython(?:-release|[-_]version|[-_]tag)?: ['"]?|\A)v\Z""")
_REST_OF_HASH = re.compile(r"[0-9a-f]{5,}(?![a-z])")
# Without a dot or a prefix, any number could be a version: 30 and 365 are not taken for one.
_COMPACT_MINORS = range(6, 30)
_LAST_WITH_M = 7


class Mention(Struct, frozen=True):
    """
    The digits of a version in a text, and their suffixes.

    ``named`` means that an interpreter's name leads them, as in py312.
    One that is ``braced`` may have a ``stem``, which is the part that stands outside the braces: 3 in py3{11,12}.
    Within brackets, as in cp3[89], it is ``one_digit`` of a set.
    ``leads_abi`` is true of the first half of cp313-cp313t, which has the Python of the second and never a suffix.
    ``is_abi`` is true of the second half, which up to 3.7 ends in an m.
    A ``hexadecimal`` one is the two digits of the minor version in 0x030A0000.
    """

    start: int
    end: int
    python: Python
    joint: str
    named: bool = False
    cpython: bool = True
    stem: str = ""
    patch: str = ""
    preview: str = ""
    threading: str = ""
    leads_abi: bool = False
    is_abi: bool = False
    braced: bool = False
    one_digit: bool = False
    hexadecimal: bool = False

    @property
    def first_release(self) -> str:
        """The patch level .0 if it is written out, which every Python has."""
        return ".0" if self.patch == ".0" and not self.preview else ""

    @property
    def is_later_release(self) -> bool:
        """Whether it names a patch release, of which another Python has no known counterpart."""
        return self.patch not in ("", ".0") and not self.preview

    def spell(self, python: Python, threading: str = "t", patch: str = "") -> str | None:
        """None where the stem rules the version out. ``threading`` is the suffix to use if this mention has none."""
        if self.hexadecimal:
            return f"{python.minor:02X}"
        digits = f"{python.major}{self.joint}{python.minor}{patch}"
        suffix = self.threading or ("_ft" if self.joint == "_" else threading)
        fits = digits.startswith(self.stem) and digits != self.stem
        if self.one_digit and (len(digits) != len(self.stem) + 1 or python.free_threaded):
            return None
        has_suffix = python.free_threaded and not self.leads_abi
        flag = "m" if self.is_abi and python.minor <= _LAST_WITH_M else ""
        return digits.removeprefix(self.stem) + (suffix if has_suffix else flag) if fits else None


def find_mentions(text: str) -> list[Mention]:
    plain = filter(None, (_plain(text, match) for match in _VERSION.finditer(text)))
    found = {mention.start: mention for mention in (*plain, *braced_mentions(text))}
    return [found[position] for position in sorted(found)]


def search_mentions(text: str, pythons: Iterable[Python]) -> Iterator[Mention]:
    """Those of some release lines, or of any, at far less cost than finding all: no braces, and no bare 312."""
    for hit in re.finditer(_plain_needle(pythons), text):
        if (match := _VERSION.match(text, hit.start())) and (mention := _plain(text, match)):
            yield mention


def numeric_tests(text: str) -> Iterator[Mention]:
    """Versions that are spelt as one number: in tests, which are only ever read, and in Py_LIMITED_API."""
    for minimum in _LIMITED_API.finditer(text):
        yield Mention(*minimum.span(1), Python(3, int(minimum[1], 16)), "", named=True, hexadecimal=True)
    if "_VERSION" not in text and "version_info" not in text:
        return
    for test in _HEX_TEST.finditer(text):
        python, patch = Python(3, int(test["minor"], 16)), f".{int(test['patch'], 16)}"
        yield Mention(*test.span(1), python, "", named=True, patch=patch)
    for pattern in _MINOR_TESTS:
        yield from (
            Mention(*test.span(1), Python(3, int(test[1])), "", named=True) for test in re.finditer(pattern, text)
        )


def needles(pythons: Iterable[Python], numeric: bool, plain: bool = False) -> list[str]:
    """
    Quick patterns, of which any text that mentions one of the Pythons holds one. Each starts with a literal.

    With ``plain``, only for the mentions that ``search_mentions`` finds.
    """
    stem = r"\\?\.?\d?(?:[{$]|[\[(]\d)"
    spelt = _plain_needle(pythons) if plain else rf"{_THREE}(?:(?:[._]|\\\.|, ?|){_minors(pythons)}|{stem})"
    tests = ["PY_(?:VERSION_HEX|MINOR_VERSION)", r"version_info(?:\.minor|\[1\])"]
    # Py_LIMITED_API is edited only in build files, which are never searched for plain mentions alone.
    return [spelt, *tests, *([] if plain else ["LIMITED_API"])] if numeric else [spelt]


def _plain_needle(pythons: Iterable[Python]) -> str:
    return rf"{_THREE}(?:[._]|, ?|(?<=[ypnYPN]3)){_minors(pythons)}"


def _minors(pythons: Iterable[Python]) -> str:
    minors = "|".join(sorted({str(python.minor) for python in pythons})) or r"\d\d?"
    return rf"(?:{minors})(?!\d)"


def masked(text: str, start: int, end: int, mentions: Iterable[Mention]) -> str:
    """The span with a placeholder for each of the mentions."""
    pieces = []
    for mention in mentions:
        pieces.append(text[start : mention.start])
        start = mention.end
    return "\0".join([*pieces, text[start:end]])


def respelt(text: str, old: Python, new: Python) -> str:
    """The text with each mention of one Python turned into the other."""
    for mention in reversed(find_mentions(text)):
        if mention.python == old and (digits := mention.spell(new)):
            text = text[: mention.start] + digits + text[mention.end :]
    return text


def _plain(text: str, match: re.Match[str]) -> Mention | None:
    before, after = text[max(match.start() - 12, 0) : match.start()], text[match.end() : match.end() + 1]
    if before[-3:-2] == "%" and match["joint"] == ".":
        before = before[:-3] + " "
    if before.endswith("v") and _V_OF_PYTHON.search(text, max(match.start() - 40, 0), match.start()):
        before = before[:-1]
    # In cp31* and cp31{0,1} the digits are only the start of a version.
    if before[-1:].isdigit() or (match["minor"] in ("1", "2") and after in ("*", "?", "[", "{")):
        return None
    # setup-python@39cd149 names a commit.
    if _REST_OF_HASH.match(text, match.end("minor")):
        return None
    prefix = _INTERPRETER.search(before) if "," not in match["joint"] else None
    if not prefix and not _stands_alone(match, before, after):
        return None
    # 3.13-dev and cp313-dev are previews, but python3.13-dev is a package and py313-dev an environment.
    dev = match["dev"] if (match["joint"] == "." and not prefix) or before.endswith("cp") else None
    span = match.start(), match.start("dev") if match["dev"] and not dev else match.end()
    patch, preview, threading = match["patch"] or "", match["preview"] or dev or "", match["threading"] or ""
    abi_tag = f"-cp3{match['minor']}"
    leads_abi = before.endswith("cp") and text.startswith(abi_tag, match.end())
    free_threaded = bool(threading) or (leads_abi and text.startswith("t", match.end() + len(abi_tag)))
    python, cpython = Python(3, int(match["minor"]), free_threaded), not (prefix and prefix["other"])
    halves = leads_abi, before.endswith(f"cp3{match['minor']}-cp")
    return Mention(*span, python, match["joint"], bool(prefix), cpython, "", patch, preview, threading, *halves)


def _stands_alone(match: re.Match[str], before: str, after: str) -> bool:
    if "," in match["joint"]:
        return before.endswith(("(", "[")) and after in (")", "]", ",")
    follows_word = before[-1:].isalpha() and not before.endswith("Dockerfile")
    if follows_word or after.isalpha() or re.search(r"\d[._]$", before):
        return False
    return bool(match["joint"]) or (int(match["minor"]) in _COMPACT_MINORS and not match["patch"])


def braced_mentions(text: str) -> Iterator[Mention]:
    """The factors of tox, the selectors of cibuildwheel, and patterns: py{39,310}, cp3[89], 3.1{0-4}, cp3(9|10)."""
    for braces in chain(_BRACES.finditer(text), _BRACKETS.finditer(text), _GROUP.finditer(text)):
        lead = _STEM.search(text, max(braces.start() - 12, 0), braces.start())
        prefix = lead and _INTERPRETER.match(lead["prefix"])
        if not lead or not (prefix or (not lead["prefix"] and "." in lead["digits"])):
            continue
        stem = lead["digits"].replace("\\", "").replace(lead["group"] or "", "")
        is_set, is_group = braces[0].startswith("["), braces[0].startswith("(") or bool(lead["group"])
        # cp3[0-9] is a pattern for any Python.
        if is_set and (not stem or braces[0] == "[0-9]"):
            continue
        for item in _ITEMS[braces[0][0]].finditer(text, braces.start(), braces.end()):
            whole = re.fullmatch(r"3(\.?)([1-9]\d?)", stem + item["digits"])
            # So is cp3[12]*, and python3(1) is a page of the manual.
            if not whole or ((is_set or is_group) and int(whole[2]) not in _COMPACT_MINORS):
                continue
            python = Python(3, int(whole[2]), bool(item["threading"]))
            # In py{312,py310}, the second is PyPy.
            cpython = not (item["pypy"] or (prefix and prefix["other"]))
            span, named = (item.start("digits"), item.end()), bool(prefix) or not is_group
            mention = Mention(*span, python, whole[1], named, cpython, stem, threading=item["threading"] or "")
            yield replace(mention, braced=True, one_digit=is_set)
