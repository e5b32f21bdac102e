"""Whether a sentence of a document says what the project supports, and is not about a feature or a fault."""

import re

from wheellock.pythons.sites.place import Place
from wheellock.pythons.sites.source import searcher

_SENTENCE_END = re.compile(r"[.!?][*_`)]*\s+(?=[^a-z\d(])|\n\s*\n|\n[ \t>]*(?:[-*+]|\d+\.|#+) ")
_ADDRESS = re.compile(r"<?https?://[^\s)>]*>?")
_SUPPORT = r"""(?x) \b (?: support | requir | need | test | compatib | works? | run(?:s|ning)?\b | available | wheel
    | binar | install | depend | prereq | versions?\b | minim | least | target | must | should | sure | ensure
    | buil[dt] | compil | recommend | written | provid | publish | ship | matrix | ci\b | us(?:e|es|ing)\b
    | ha(?:ve|s)\b | package | library | module | extension | binding | wrapper | interface | platform | environment
    | only\b )"""
_SUPPORT_AFTER = r"""(?x) \b (?: supported | required | needed | tested | installed | recommended | necessary
    | compatible | support | wheels? | only | versions? | package | library | module | bindings? | environment ) \b"""
_FAULT = r"\b(?:bugs?|due to|because of|work-?around|crash\w*|segfault|hangs?)\b"
# A measurement, what a system comes with, and the Pythons whose code the project reads.
_OTHER_SUBJECT = r"""(?x) \b (?: faster | slower | benchmarks?
    | (?:ubuntu|debian|fedora|centos|rhel|alpine|macos) [\w. ]{0,12} \ (?:ships|comes\ with|includes)
    | (?:syntax|bytecode|grammar|features) \ (?:of|from) ) \b [^,;]{0,30} python [\s\d.,and-]*(?:to\ )?$"""
# Neither would be true of another Python: "3.6 or later, due to f-strings", "25 wheels: Python 3.10 to 3.14".
_REASON = r"^[^.;()]{0,30}(?:\b(?:due to|because|since)\b|\((?!the )\w+'s minimum|(?:required|needed) for `+\w+\.\w)"
_COUNT = r"(?<![\w.])\d+ (?:wheels|builds|jobs)\b"
# "the Python 3.9+ zoneinfo module"
_NAMES_A_FEATURE = r"\bthe c?python ?$", r"^\+ `"
_FEW_WORDS, _REACH, _OPENING = 4, 300, 1000


def claims_support(place: Place) -> bool:
    """It does if its words say so. A short item may leave that to its list, and a project's opening to its place."""
    if place.follows(r"https?://\S*$"):
        return True
    *earlier, lead = _SENTENCE_END.split(_text_before(place))
    rest = _SENTENCE_END.split(_ADDRESS.sub("", f"{place.after}\n{place.below}"))[0]
    if searcher(_FAULT)(lead) or (place.follows(_NAMES_A_FEATURE[0]) and place.precedes(_NAMES_A_FEATURE[1])):
        return False
    if searcher(_REASON)(rest) or searcher(_COUNT)(lead) or searcher(_OTHER_SUBJECT)(lead):
        return False
    if searcher(_SUPPORT)(lead) or searcher(_SUPPORT_AFTER)(rest) or place.mention.start < _OPENING:
        return True
    is_short = len(re.findall(r"[A-Za-z]{2,}", lead.rpartition("\n")[2])) <= _FEW_WORDS
    return is_short or any(part.rstrip().endswith(":") and searcher(_SUPPORT)(part) for part in earlier)


def lead_of(place: Place) -> str:
    """Its sentence up to the mention, which may have started some lines above."""
    return _SENTENCE_END.split(_text_before(place))[-1]


def _text_before(place: Place) -> str:
    return _ADDRESS.sub("", place.source.text[max(place.mention.start - _REACH, 0) : place.mention.start])
