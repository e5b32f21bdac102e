"""Tells whether a number such as 3.12 is the version of a Python: by its name, else by where that name is used."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from msgspec import Struct

from wheellock.pythons.sites.jobs import LABEL_KEY
from wheellock.pythons.sites.naming import Subject, may_name_package, subject_of
from wheellock.pythons.sites.source import Source
from wheellock.pythons.sites.spellings import Mention, find_mentions
from wheellock.pythons.syntax.file_kinds import PROSE, SOURCE, FileKind
from wheellock.pythons.syntax.tree import Kind, Node, fields, unwrapped

# How much text, to either side, can say what a version means.
REACH = 300
# How far before and after a number in code or prose to look for a word that makes it a version.
_BEFORE, _AFTER, _CUES = 150, 20, ("python", "version", "requires")
# How many variables a value is followed through, and how many uses of each are read.
_MOST_STEPS, _MOST_USES = 3, 50
_ASSIGNMENT = re.compile(
    r"""\bfor\ (?:%%)?(?P<loop>\w+)\ in\b (?!.*;\s*do\b)
    | ^\s* (?:(?:export|local|readonly|set|ARG|ENV|declare\ -\w)\s+)? \$?(?P<name>\w+) \s*[:?+]?=""",
    re.VERBOSE,
)
_USE = r"""(?x)
    (?: \$[{{(]? | % | \$env:                                                         # Shells, make and Azure.
      | (?:\$\{{\{{\s*|<<\s*|\{{\{{\s*)? (?:pipeline\.)?                              # Expressions of CI services.
        (?:matrix(?:\.[\w-]+)?|inputs|env|parameters|variables|outputs)\.
    ) {name} (?![\w-]*[a-z_])"""
# What follows another variable is said of that one: Python ${{ matrix.python }} ${{ matrix.geos }}.
_EARLIER_VARIABLE = re.compile(r".*(?:\}\}|>>|\$\{\w+\}|\$\w+\b|\bmatrix\.[\w.-]+ *[=!]=.*(?:&&|\|\|))")
# In ${{ github.ref == 'main' && '3.12' || '3.9' }}, the condition says nothing of the values.
_CONDITIONS = re.compile(r"\$\{\{(?!.*\}\}).*(?:&&|\|\|)(?=[\s(]*(?i:fromjson\()?'[^']*$)")
# Python 3.11 against protobuf 3.9, 3.10; Python and RabbitMQ 3.9, 3.10.
_OTHERS_LIST = re.compile(
    r"(?:(?i:python)\ 3\.\d+\ (?:[a-z]+\ )+|\w\ (?=[A-Z]))([A-Za-z]+)\ (?:3\.\d+,?\ (?:and\ |or\ )?)*$"
)
_ARGUMENT_NEAR_PYTHON = re.compile(r"""python[\w./-]*(?: [a-z][\w-]*){0,2} ["']?$""")
# The name comes last in "3.9" == "$PYTHON_VERSION", and in contains(fromJSON('["3.9", "3.10"]'), matrix.python).
_COMPARED_WITH = re.compile(
    r"""(?: ["']\ [=!]?=\ "? (?:\$\{\{\ * | \$\{? | (?=matrix\.)) | [\d."t, ]{0,200} (?:\]'\)|') ,\ ? (?=matrix\.) )
    ([\w.-]+)""",
    re.VERBOSE,
)
_BLANK_LINE = re.compile(r"\n\s*\n")
_INSTALLS_PYTHON = re.compile(r"\b(?:uv python|pyenv) install\b[^;&|]*$|TOX_GH_MAJOR_MINOR\W*$")
_SESSION_KEY = re.compile(r"nox[-_]sessions?|NOX_?SESSIONS?")
_RUNS_SESSION = re.compile(r"""nox [^;&|\n]*(?<= )(?:-s|-e|--sessions?)[ =]["']?[\w-]+-\Z""")
_NAMED_FOR_PYPY = re.compile(r"""(?<![\w-])pypy3?(?:[-_]image)?(?:[-_]ver(?:sions?)?)?(?:=[("'\d. ]*)?$""")
_BEFORE_INTERPRETER = re.compile(r"\}?/bin/python")
_IMAGE_BY_VARIABLE = re.compile(r"python:[$<{]")
_REST_OF_TAG = re.compile(r"(?: *(?:\}\}|>>)|[})])?(-[\w.-]+)")
_RANGE_START = re.compile(r"python\W+3\.\d+\s+(?:to|through|thru|till|up to)\s+\Z")
_VARIABLES_OF_A_JOB = frozenset({"strategy", "parallel", "env", "environment", "variables", "parameters"})
# Keys that hold the value of the variable named above them.
_HOLDERS = frozenset({"default", "value", "values", "options", "enum"})


def has_cue(text: str, kind: FileKind, mention: Mention) -> bool:
    """A first test that needs no parsing: most numbers in code and prose are no version at all."""
    if mention.named or (kind is PROSE and mention.joint == "."):
        return True
    nearby = text[max(mention.start - _BEFORE, 0) : mention.end + _AFTER].lower()
    return any(word in nearby for word in _CUES)


class _VariableUse(Struct, frozen=True):
    """One use of a variable: what it is about, the text that leads up to it, and where it ends."""

    subject: Subject
    lead: str
    end: int


class Evidence(Struct, dict=True):
    """What speaks for one mention being a Python's."""

    source: Source
    mention: Mention
    nodes: Sequence[Node]

    @cached_property
    def shows_python(self) -> bool:
        if self.name_says is Subject.PYTHON:
            return not self._is_named_for_a_package
        if self.source.kind in (SOURCE, PROSE):
            nearby = self.source.lowered[max(self.mention.start - _BEFORE, 0) : self.mention.start]
            ends_range = _RANGE_START.search(nearby)
            if "python" not in nearby or self.mention.patch:
                return False
            return bool(ends_range) or (self._run > 2 and not self._is_in_list_of_other_product)
        if self._is_in_recipe:
            return True
        if self.name_says is Subject.OTHER and (not self.is_whole_value or self.is_tag):
            return False
        if self.use_says is Subject.PYTHON:
            return True
        if Subject.OTHER in (self.name_says, self.use_says) or self.mention.patch:
            return False
        return self._is_spelt_out_beside or self._is_likely

    @property
    def leaves_doubt(self) -> bool:
        """Whether a number that nothing shows to be a Python's still looks like one, in a file that uses Python."""
        if self.name_says is Subject.MIXED or self._is_argument_near_python:
            return True
        is_plain = self.name_says is not Subject.OTHER and bool(self.mention.joint) and not self.mention.patch
        stands_out = self._run > 2 or (self.is_whole_value and self._is_in_matrix)
        return is_plain and self._speaks_of_python and stands_out and not self.is_tag

    @cached_property
    def name_says(self) -> Subject:
        if self.source.name.rpartition("/")[2].startswith(".python-") and self.nodes[-1].is_leaf:
            return Subject.PYTHON
        if compared := _COMPARED_WITH.match(self.source.text, self.mention.end):
            return subject_of([compared[1]])
        subject = _subject_at(self.source, self.mention.start, self.nodes)
        is_lone_variable = self.source.kind.name == "yaml" and self._key.isupper() and self.is_whole_value
        if subject is Subject.PYTHON and is_lone_variable and may_name_package(self._key) and self._run < 2:
            return Subject.MIXED
        return subject

    @cached_property
    def use_says(self) -> Subject:
        """PYTHON if any use of its variable is a Python's, else OTHER if any is another product's."""
        found = {use.subject for use in self._uses}
        return next((one for one in (Subject.PYTHON, Subject.OTHER) if one in found), Subject.UNKNOWN)

    @cached_property
    def _run(self) -> int:
        """How many consecutive versions its series has."""
        trail = self.source.trail_within(self.nodes, self.mention.start)
        found = self.source.index_for(self.mention).find(trail, self.mention)
        return found[1].longest_run if found else 0

    @property
    def is_whole_value(self) -> bool:
        return self.source.value(self.nodes[-1]) == self.source.text[self.mention.start : self.mention.end]

    @cached_property
    def _uses(self) -> list[_VariableUse]:
        return list(_follow(self.source, self.mention.start, self.nodes, _MOST_STEPS))

    @property
    def is_of_pypy(self) -> bool:
        """Whether it is a plain number whose variable is named for PyPy, or only ever follows that word."""
        if self.mention.named or "pypy" not in self.source.lowered:
            return False
        lead = self.source.lowered[max(self.mention.start - _BEFORE, 0) : self.mention.start]
        if _NAMED_FOR_PYPY.search(lead) or (self.is_whole_value and _NAMED_FOR_PYPY.match(self._key.lower())):
            return True
        leads = [use.lead.lower() for use in self._uses if use.subject is Subject.PYTHON]
        return bool(leads) and all(lead.endswith(("pypy", "pypy-", "pypy:")) for lead in leads)

    @property
    def image_variants(self) -> list[str]:
        """What follows its variable in the tags of Python's images, as -slim does in python:${VERSION}-slim."""
        if self.mention.named or not _IMAGE_BY_VARIABLE.search(self.source.text):
            return []
        tags = (_REST_OF_TAG.match(self.source.text, use.end) for use in self._uses if use.lead.endswith("python:"))
        return [tag[1] for tag in tags if tag]

    @property
    def is_used(self) -> bool:
        """Whether it is the value of a variable that its file reads."""
        return bool(self._uses)

    @property
    def _is_in_list_of_other_product(self) -> bool:
        head = _OTHERS_LIST.search(self.source.text, max(self.mention.start - _BEFORE, 0), self.mention.start)
        return bool(head and subject_of([head[1]]) is Subject.OTHER)

    @property
    def _is_argument_near_python(self) -> bool:
        """As in `get_python.sh linux 3.9`, where nothing says which of the words it is the version of."""
        if self.source.kind.name not in ("script", "yaml") or self.mention.joint != "." or self.mention.patch:
            return False
        lead = self.source.lowered[max(self.mention.start - REACH, self.nodes[-1].start) : self.mention.start]
        return self.nodes[-1].is_leaf and bool(_ARGUMENT_NEAR_PYTHON.search(lead))

    @property
    def _is_named_for_a_package(self) -> bool:
        """As the axis python-protobuf is, in a file that installs protobuf==${{ matrix.python-protobuf }}."""
        rest = re.fullmatch(r"py(?:thon)?[-_]([a-z]+)", self._key.lower())
        return bool(rest and f"{rest[1]}==$" in self.source.lowered)

    @property
    def _key(self) -> str:
        return next((node.name for node in reversed(self.nodes) if node.name), "")

    @property
    def _is_in_matrix(self) -> bool:
        return any(node.name == "matrix" for node in self.nodes)

    @property
    def is_tag(self) -> bool:
        """As in rabbitmq:${{ matrix.version }} or numpy==$VERSION."""
        return any(use.subject is Subject.OTHER and use.lead.endswith((":", "==", "@")) for use in self._uses)

    @property
    def _speaks_of_python(self) -> bool:
        return "python" in self.source.lowered or "python" in self.source.name.lower()

    @property
    def _is_likely(self) -> bool:
        """As in SUPPORTED_VERSIONS, where nothing says that they are another product's."""
        if self.name_says is Subject.LIKELY and not self._is_in_matrix:
            return bool(self.mention.joint) and (self._speaks_of_python or self._run > 1)
        spelt_out = {one.python for one in self.source.mentions if one.named}
        return self.source.kind.name == "script" and len(spelt_out) > 1 and self._run > 2

    @property
    def _is_in_recipe(self) -> bool:
        """As in `build "3.9"`, where a script has such a paragraph for each Python and spells it out in each."""
        if self.source.kind.name != "script" or self.mention.joint != "." or self.mention.patch or self._run < 3:
            return False
        above = self.source.text[max(self.mention.start - REACH, 0) : self.mention.start]
        paragraph = _BLANK_LINE.split(above)[-1]
        named = {one.python for one in find_mentions(paragraph) if one.named}
        return paragraph != above and named == {self.mention.python} and not above.endswith(("=", ":", "@"))

    @property
    def _is_spelt_out_beside(self) -> bool:
        """As in {version: "3.9", tox: py39}, or in an arm of a case that runs python3.9."""
        unit = next((node for node in reversed(self.nodes) if fields(node) or node.name.endswith(")")), self.nodes[-1])
        return any(one.named for one in self.source.index.within(unit, self.mention.python))


def _subject_at(source: Source, position: int, nodes: Sequence[Node]) -> Subject:
    leaf, before = nodes[-1], source.text[max(position - REACH, 0) : position].rpartition("\n")[2]
    if not leaf.is_leaf:
        return subject_of([before])
    # In a list of arguments, the item before may be the option that this one is the value of.
    has_key = len(nodes) > 1 and nodes[-2].kind is Kind.FIXED and nodes[-2].name
    if not has_key and subject_of([before]) is Subject.PYTHON:
        return Subject.PYTHON
    lead = source.text[max(leaf.start, position - REACH) : position]
    is_session = lead.endswith("-") and any(_SESSION_KEY.fullmatch(node.name) for node in nodes)
    if is_session or _RUNS_SESSION.search(lead):
        return Subject.PYTHON
    if "${{" in lead:
        lead = _CONDITIONS.sub("", lead)
    return subject_of([lead, *(node.name[:REACH] for node in nodes[-2::-1])])


def _follow(source: Source, position: int, nodes: Sequence[Node], steps: int) -> Iterator[_VariableUse]:
    """The uses of the variable that is set at the position, or of the variables that it is passed on to."""
    pattern = _use_pattern(source, position, nodes)
    if not pattern or not steps:
        return
    find = re.compile(pattern).finditer
    found = (list(find(source.text, *span)) for span in _scopes(source, position, nodes))
    for use in next(filter(None, found), [])[:_MOST_USES]:
        trail = source.root.trail(use.start())
        keys = [node.name for node in trail if node.name]
        is_text = trail[-1].is_leaf or source.kind.name in ("python", "bazel")
        if not is_text or (keys and LABEL_KEY.fullmatch(keys[-1]) and source.kind.name == "yaml"):
            continue
        line = source.text[max(use.start() - REACH, 0) : use.start()].rpartition("\n")[2]
        lead = _EARLIER_VARIABLE.sub("", line).rstrip("\"'")
        # A digit stands in for the value, so that cp${{ matrix.tag }} reads as cp3.
        is_interpreter = _INSTALLS_PYTHON.search(lead) or _BEFORE_INTERPRETER.match(source.text, use.end())
        subject = Subject.PYTHON if is_interpreter else subject_of([f"{lead}3"])
        if subject is not Subject.PYTHON and not _EARLIER_VARIABLE.match(line):
            subject = _subject_at(source, use.start(), trail)
        if lead.endswith("==") and re.search(r"python-[a-z]+==$|-python==$", lead):
            subject = Subject.OTHER
        onward = [] if subject is Subject.PYTHON else list(_follow(source, use.start(), trail, steps - 1))
        yield from onward or [_VariableUse(subject, lead, use.end())]


def _use_pattern(source: Source, position: int, nodes: Sequence[Node]) -> str | None:
    """A pattern for the uses of the variable that is set at the position."""
    line = source.text[max(position - REACH, 0) : position].rpartition("\n")[2]
    keys = [node.name for node in nodes if node.name and node.name not in _HOLDERS]
    assigned = _ASSIGNMENT.search(line) or (_ASSIGNMENT.search(keys[-1]) if keys else None)
    name = assigned["loop"] or assigned["name"] if assigned else keys[-1] if keys else ""
    if not re.fullmatch(r"[\w.-]+", name):
        return None
    if source.kind.name in ("python", "bazel"):
        # A keyword argument, or a key of a dict, is no variable.
        if not assigned and any(node.kind is Kind.RECORD for node in nodes):
            return None
        return rf"(?<![\w.])(?<!for ){re.escape(name)}\b(?!\s*[=(])"
    return _USE.format(name=re.escape(name)) + _column(nodes)


def _column(nodes: Sequence[Node]) -> str:
    """In an axis whose values are rows, only the uses of the same column count: matrix.config[0]."""
    last_key = max((depth for depth, node in enumerate(nodes) if node.name), default=0)
    lists = [node for node in nodes[last_key:] if node.kind is Kind.LIST]
    if len(lists) < 2:
        return ""
    column = next(index for index, item in enumerate(lists[1].children) if unwrapped(item) in nodes or item in nodes)
    return rf"\[{column}\]"


def _scopes(source: Source, position: int, nodes: Sequence[Node]) -> Iterator[tuple[int, int]]:
    """Where a variable may be used, narrowest first. Another loop or job may give its name to something else."""
    text = source.text
    line = text[max(position - REACH, 0) : position].rpartition("\n")[2]
    loop = re.search(r"\bfor \w+ in\b(?!.*;\s*do\b)", line)
    # In Python, a comprehension uses its variable before it names it.
    if loop and (source.kind.name not in ("python", "bazel") or line.lstrip().startswith("for ")):
        following = text.find(loop[0], position)
        yield position, following if following > 0 else len(text)
        return
    for depth, node in reversed(list(enumerate(nodes))):
        if node.name in _VARIABLES_OF_A_JOB:
            yield nodes[depth - 1].start, nodes[depth - 1].end
            # Templates elsewhere may read the rest, but a matrix under ``strategy`` belongs to its job.
            if node.name == "strategy":
                return
    yield 0, len(text)
