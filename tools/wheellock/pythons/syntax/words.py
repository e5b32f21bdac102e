"""Lists inside a line or a string, in any format: ``cp39-* cp310-*``, ``py3{9,10}``, ``3.9, 3.10 and 3.11``."""

import re
from collections.abc import Callable
from itertools import islice, product

from wheellock.pythons.syntax.tree import Kind, Node, spanning

# A word may hold globs, dots, dashes and braces.
_BARE = r"""
    (?<!\w) (?!(?:and|or|(?<=\ -)[ao])\s)       # Conjunctions part words, also those of a shell's test.
    (?: [\w*?] | (?<!\$)\{[\w.,\- ]*\} )        # It may start with braces, but not with ${VARIABLE}.
    (?: [\w*?+/@-] | \{[\w.,\- ]*\}
      | (?<=\d)\[\d+\]                          # A set of digits, as in cp3[89].
      | (?<=3)\\\.(?=\d)                        # A dot in a regular expression.
      | \.(?=[\w*{])(?!(?:py|pp|cp)3\d)    # A dot that ends a sentence, or parts two tags, is no part of it.
      | \$\{\{\ *[\w.\[\]-]+\ *\}\} | \$        # A variable is.
    )*+
"""
_QUOTE = r"""(?P<quote>``|[`"']|\\"|\*\*)"""
_CI_VARIABLE = r"\$\{\{\ *steps\.[\w.-]+\ *\}\}"
_WINDOWS_FOLDER = r"\b [A-Za-z]: (?: \\ [\w\\.-]* | / \w [\w/.-]* )"
# A key of JSON and its value, as fromJSON takes them, come and go together.
_JSON_ENTRY = r'"[\w.*-]+": \ ? "[\w.*-]+"'
# So do those of a shell's associative array.
_ARRAY_ENTRY = r"""\[ ["']?[\w.-]+["']? \] = (?: "[\w./-]+" | '[\w./-]+' | [\w./-]+ )"""
# So do an option that is repeated for each Python and its value.
_WITH_OPTION = r"(?<![\w-]) (?:-i|--interpreter) \  (?:python|pypy)?3\.\d+t? (?![\w.]|\ +(?:python|pypy)?3)"
# And a shell's test that is one of several alternatives: [[ $PYBIN == *cp39* ]] || [[ $PYBIN == *cp310* ]].
_SIDE = r"""(?: "\$\{\{\ *[\w.-]+\ *\}\}" | [^\s\]]+ )"""
_TEST = rf"\[\[? \ {_SIDE} \ ==? \ {_SIDE} \ \]\]?"
# Or one of the comparisons within a test: [[ $V == 3.9 || $V == 3.10 ]], and [[ $V != 3.9 && $V != 3.10 ]].
_HAS_DOLLAR = r"""(?=\S*\$ | \S+\ \S+\ "?\$)"""
_COMPARISON = rf"""(?<=[\[|o]\ ) {_HAS_DOLLAR} {_SIDE} \ ==?\ {_SIDE} (?=\ (?:\]|\|\||-o\ ))
    | (?<=[\[&a]\ ) {_HAS_DOLLAR} {_SIDE} \ !=\ {_SIDE} (?=\ (?:\]|&&|-a\ ))"""
# Or one of the tries to find an interpreter: command -v python3.10 || command -v python3.9.
_LOOKUP = r"\b (?:command\ -v|which) \ python3\.\d+ (?![\w.-])"
_OPERATOR = re.compile(r" (?:\|\||&&|-[oa]) ")
_WORD = re.compile(
    rf"""(?P<operand>{_COMPARISON} | {_LOOKUP}) | {_JSON_ENTRY} | {_ARRAY_ENTRY} | {_WITH_OPTION}
    | {_QUOTE}{_BARE}(?P=quote) | {_CI_VARIABLE} | {_WINDOWS_FOLDER} | {_BARE} | {_TEST}""",
    re.VERBOSE,
)
BRACES = re.compile(r"\{([^{}]*)\}")
# cibuildwheel lets braces hold others: {cp3{10..13}-*,cp313t-*}.
_OUTER_BRACES = re.compile(r"\{((?:[^{}]|\{[^{}]*\})*+)\}")
_OUTER_COMMA = re.compile(r",(?![^{}]{0,200}\})")
_DIGITS = re.compile(r"(?<=\d\[)\d+(?=\])")
# Lists that would pass for one word: 3.9/3.10/3.11, and that of a badge, badge/python-3.9%20%7C%203.10-blue.
_JOINED = re.compile(
    r"""(?<![\w./-]) 3\.\d+ (?: /3\.\d+ )+ (?![\w/-]|\.\d)
    | (?<=python-) 3\.\d+ (?: -3\.\d+ ){2,} (?![\w.])
    | (?: (?<=/badge/(?i:python)-) | (?<=/badge/(?i:python)-%20) | (?<=/badge/(?i:python)%7C)
        | (?<=/badge/(?i:python)%20-) )
      3\.\d+ (?: (?:%20|%7[Cc]|%2[Cc]|[ |_,])+ 3\.\d+ )+ (?=-|%20-)""",
    re.VERBOSE,
)
_IN_JOINED = re.compile(r"3\.\d+")
# The slash or dot that starts a path is no part of its word.
_SEPARATOR = re.compile(
    r"(?<=\]) \|\|[\s\\]+|\.| / |[,: ](?:/|\./?)|\s*+(?:[,;|]|\\(?=\r?\n))?\s*+(?:(?:and|or|&)\s+)?"
)
_MOST_NAMES = 5000
_SEPARATOR_AFTER = {"(": " ", "[": ", ", "{": ","}


def split_words(text: str, start: int, end: int, is_item: Callable[[Node], bool]) -> Node:
    """Words are in one list if a comma parts them, or if any separator does and both are items."""
    parts, position = [], start
    for joined in _JOINED.finditer(text, start, end):
        versions = [Node(Kind.FIXED, *version.span()) for version in _IN_JOINED.finditer(text, *joined.span())]
        parts += [*_chains(text, position, joined.start(), is_item), spanning(Kind.LIST, versions)]
        position = joined.end()
    return Node(Kind.FIXED, start, end, [*parts, *_chains(text, position, end, is_item)])


def _chains(text: str, start: int, end: int, is_item: Callable[[Node], bool]) -> list[Node]:
    chains: list[list[Node]] = []
    for match in _WORD.finditer(text, start, end):
        inner = [split_words(text, *braces.span(1), is_item) for braces in BRACES.finditer(text, *match.span())]
        word = Node(Kind.FIXED, *match.span(), inner or list(map(_digits, _DIGITS.finditer(text, *match.span()))))
        # In f(python == '3.9', '3.10'), the first belongs to its comparison.
        is_open = chains and not text.endswith(("== ", "!= "), 0, chains[-1][-1].start)
        separator = _OPERATOR if match["operand"] else _SEPARATOR
        gap = separator.fullmatch(text, chains[-1][-1].end, word.start) if is_open else None
        if gap and gap[0] and (gap[0].strip() == "," or (is_item(word) and is_item(chains[-1][-1]))):
            chains[-1].append(word)
        else:
            chains.append([word])
    return [_chain(text, words, start) for words in chains]


def expand_braces(word: str) -> list[str]:
    """The names that a word such as ``py{39,310}-lint`` stands for, or the first of a great many."""
    choices = [_alternatives(part) if index % 2 else [part] for index, part in enumerate(_OUTER_BRACES.split(word))]
    return ["".join(parts).strip() for parts in islice(product(*choices), _MOST_NAMES)]


def _digits(found: re.Match[str]) -> Node:
    digits = [Node(Kind.FIXED, position, position + 1) for position in range(*found.span())]
    return Node(Kind.LIST, *found.span(), digits, separator="")


def _alternatives(braced: str) -> list[str]:
    found: list[str] = []
    for part in map(str.strip, _OUTER_COMMA.split(braced)):
        ends = re.fullmatch(r"(\d{1,3})(?:-|\.\.)(\d{1,3})", part)
        found += map(str, range(int(ends[1]), int(ends[2]) + 1)) if ends else expand_braces(part)
    return found


def _chain(text: str, words: list[Node], start: int) -> Node:
    """One word is a list only if it has brackets to itself."""
    node = spanning(Kind.LIST, words)
    opener, closer = text[node.start - 1 : node.start], text[node.end : node.end + 1]
    if opener + closer == "{}" or (opener + closer in ("()", "[]") and node.start > start):
        node.separator = _SEPARATOR_AFTER[opener]
    elif len(words) == 1:
        node.kind = Kind.FIXED
    return node
