"""Why a pin cannot simply name the next Python."""

import re
from collections.abc import Collection

from msgspec import Struct

from wheellock.core.python import Python
from wheellock.pythons.edit.revision import Revision
from wheellock.pythons.edit.rules.availability import is_package_of_distutils, is_pinned_by_digest, retired_image
from wheellock.pythons.edit.rules.exceptions import is_compared
from wheellock.pythons.edit.rules.followers import scope
from wheellock.pythons.edit.rules.ladders import has_rungs, is_like_next_line, twin_keys
from wheellock.pythons.edit.rules.remarks import is_commented_out, is_in_workaround_step, is_switched_off
from wheellock.pythons.recognizers.builders.docker import image_of_old_system
from wheellock.pythons.recognizers.text.shell import is_script
from wheellock.pythons.sites.jobs import Job, Trait
from wheellock.pythons.sites.model import NOT_A_PYTHON, PIN, UNSURE, Role
from wheellock.pythons.sites.naming import NEWEST_PYPY
from wheellock.pythons.sites.place import Place, Use
from wheellock.pythons.sites.spellings import respelt
from wheellock.pythons.syntax.tree import Kind, Node, entries, innermost_fields, innermost_flat_record, outwards

PINS = (Role.LIST, Role.CHOICE, Role.SUBSET)
_READS_ELSEWHERE = re.compile(r"github\.job|GITHUB_JOB|python-version|python_version")
_DISTRIBUTION = re.compile(r"(?:\S+/)?(?:(?:amazon|alma|rocky|oracle)linux:|(?:centos|debian|alpine):|ubi\d)")


class Obstacles(Struct, frozen=True):
    """
    What may keep a mention of ``python`` from becoming one of ``successor``, in a project that has these ``files``.

    A free-threaded Python has no heir if no other is supported.
    """

    python: Python
    successor: Python
    files: Collection[str]
    has_heir: bool

    def to_moving(self, revision: Revision, use: Use) -> str | None:
        return (
            self._no_such_python(use)
            or self._workaround(use)
            or self._remark(use)
            or self._no_such_build(use)
            or self._half_a_move(revision, use)
            or self._repetition(revision, use)
            or self._no_such_file(use)
        )

    def _no_such_python(self, use: Use) -> str | None:
        if not self.has_heir:
            return f"no other free-threaded Python can take over from {self.python}"
        if (not use.mention.cpython or use.place.evidence.is_of_pypy) and not has_pypy(use, self.successor):
            return f"{use.place.word()} is too old for the project now, and no release for {self.successor} is known"
        if use.mention.preview and self.successor < self.python:
            return f"this is a trial of a preview of {self.python}, so remove it"
        return None

    def _workaround(self, use: Use) -> str | None:
        if use.site.role in PINS and is_compared(use):
            return f"this tests for {self.python}, and what it does may not suit {self.successor}"
        return None

    def _remark(self, use: Use) -> str | None:
        if is_switched_off(use, self.successor):
            return f"a comment here says that this fails on {self.successor}"
        if is_commented_out(use, self.successor):
            return f"the same job for {self.successor} is commented out, so remove this one or bring that back"
        if use.site.role in PINS and is_in_workaround_step(use):
            return f"a comment here says that this needs {self.python}"
        return None

    def _no_such_build(self, use: Use) -> str | None:
        """A release, an image or a package need not have a counterpart for the successor."""
        if use.mention.is_later_release:
            return f"this names a patch release of {self.python}, so choose one of {self.successor} by hand"
        if not use.mention.cpython and use.place.precedes(r"^[-_]v?7\.\d"):
            return f"this names one release of PyPy, so choose one for {self.successor} by hand"
        if is_pinned_by_digest(use.place):
            return f"the image for {self.python} is pinned by its digest"
        if image_of_old_system(use.place, self.successor):
            return f"this image is tied to a release of its system, which may have no Python {self.successor}"
        if is_package_of_distutils(use.place, self.successor):
            return f"Python {self.successor} has no distutils"
        if image := self._retired_image(use):
            return f"{image} has no Python {self.successor}"
        if image := _image_of_distribution(use):
            return f"{image} may have no package for Python {self.successor}"
        return None

    def _half_a_move(self, revision: Revision, use: Use) -> str | None:
        """Something beside it names the Python in a way that is never edited."""
        if not use.mention.stem and (key := _key_of_minor(use)):
            return f"{key} gives the minor version on its own, so move both to {self.successor}"
        if _is_only_a_name(use):
            return f"nothing in this job chooses {self.python}, so its name may tell of the system's Python"
        if glued := _other_spelling(use) or _unrecognized_heading(revision, use):
            return f"{glued} may stand for {self.python} too, so move both to {self.successor}"
        return None

    def _repetition(self, revision: Revision, use: Use) -> str | None:
        if twins := twin_keys(use, self.successor):
            return f"{twins[1]} is there for {self.successor} already, so remove {twins[0]} by hand"
        if line := self._line_for_successor(use):
            return f"line {line} does this for {self.successor} already, so remove it by hand"
        if self._would_repeat_line(use):
            return f"the line beside it is the same for {self.successor}, so remove this one by hand"
        if not use.series and has_rungs(use, self.successor, Python(3, self.successor.minor + 1)):
            return "the next Pythons each have such a command already, so remove this one by hand"
        if name := self._taken_name(use) or self._taken_label(use, "alias") or self._taken_step_name(use):
            return f"{name} is there for {self.successor} already, so remove this one by hand"
        if (
            self._would_repeat_build(use)
            or self._would_repeat(use)
            or self._would_repeat_glob(use)
            or self._would_repeat_item(use)
            or self._would_repeat_value(revision, use)
        ):
            return f"{use.place.word()} cannot become {use.place.word(self.successor)}, which is here already"
        return None

    def _no_such_file(self, use: Use) -> str | None:
        old, new = use.place.word(), use.place.word(self.successor)
        if (path := _path(use)) and self._is_path(path) and not self._is_path(moved := self._moved(path)):
            return f"this names {path}, and there is no {moved}"
        if "." in old.replace(self.python.dotted, "") and self._is_file(old) and not self._is_file(new):
            return f"this names {old}, and there is no {new}"
        is_in_settings = use.site is PIN and use.place.source.kind.name in ("python", "toml", "ini")
        if is_in_settings and self._is_module(old) and not self._is_module(new):
            return f"this may name the module {old}, and there is no {new}"
        return None

    def _retired_image(self, use: Use) -> str | None:
        """One that its record names, or else its line."""
        record = innermost_flat_record(use.place.nodes)
        text = use.place.source.text[record.start : record.end] if record else use.place.line
        return retired_image(text, self.python, self.successor)

    def _taken_name(self, use: Use) -> str | None:
        """The name that its document would get, if another document of the same YAML file has it."""
        source, documents = use.place.source, use.place.nodes[0].children
        if source.kind.name != "yaml" or len(documents) < 2:
            return None
        names = {one: source.value(name) for one in documents if (name := entries(one).get("name"))}
        own = names.get(use.place.nodes[1], "")
        return moved if (moved := self._moved(own)) != own and moved in names.values() else None

    def _taken_label(self, use: Use, key: str) -> str | None:
        """The value that its record would get at this key, such as a hook's alias, if another in its list has it."""
        source = use.place.source
        for records, record in outwards(use.place.nodes):
            if records.kind is Kind.LIST and (own := entries(record).get(key)):
                others = (entries(other).get(key) for other in records.children if other is not record)
                moved = self._moved(source.value(own))
                is_taken = moved != source.value(own) and moved in map(source.value, filter(None, others))
                return moved if is_taken else None
        return None

    def _taken_step_name(self, use: Use) -> str | None:
        name = self._taken_label(use, "name") if "steps" in use.place.keys else None
        return f'the step "{name}"' if name else None

    def _would_repeat_line(self, use: Use) -> bool:
        """As in a list that uneven indentation has split in two."""
        return not use.series and use.place.source.kind.name != "yaml" and is_like_next_line(use, self.successor)

    def _line_for_successor(self, use: Use) -> int | None:
        """That of a loop beside this one, which starts in the same words and runs the successor."""
        source = use.place.source
        if not is_script(use.place) or not use.place.follows(r"^\s*for \w+ in \S*$") or len(use.place.nodes) < 3:
            return None
        others = (Place(source, one) for one in source.index.within(use.place.nodes[-3], self.successor))
        return next((source.line_at(one.mention.start) for one in others if one.before == use.place.before), None)

    def _would_repeat(self, use: Use) -> bool:
        """Whether its line or string names the successor in the same words, in a list that was not understood."""
        source, leaf = use.place.source, use.place.nodes[-1]
        # A string may hold several lists in brackets, as an expression with fromJSON does.
        is_bracketed = use.series and leaf.holds(use.series.parent.start) and use.place.follows(r"\[[^\]]*$")
        words = re.split(r"[^\w.-]", source.value(use.series.parent if use.series and is_bracketed else leaf))
        is_whole_word = not use.mention.stem and not use.site.environments
        can_repeat = use.site.role is not Role.CONDITION or use.place.follows(r"!=\s*'$")
        return can_repeat and is_whole_word and use.place.word(self.successor) in words

    def _would_repeat_glob(self, use: Use) -> bool:
        """Whether a word beside it in a loop covers the successor, as cp31[012]* does for cp39*."""
        if not is_script(use.place) or not use.place.follows(r"\bfor \w+ in [^;]*$") or use.mention.braced:
            return False
        return any(one.braced for one in use.place.source.index.within(use.place.nodes[-1], self.successor))

    def _would_repeat_build(self, use: Use) -> bool:
        """Whether a record or step of the same kind builds the successor's wheel already."""
        source, word = use.place.source, use.place.word(self.successor)
        if source.kind.name != "yaml" or not (use.site.spaced or use.site.ships or use.place.follows(r"\bcp$")):
            return False
        lists = ((parent, item) for parent, item in outwards(use.place.nodes) if parent.kind is Kind.LIST)
        records, record = next((pair for pair in lists if entries(pair[1])), (None, None))
        if not records or not record or use.mention.braced:
            return False

        def kind(node: Node) -> frozenset[Trait]:
            return Job.of({key: value for key, value in source.settings(node).items() if key != own_key}).kind

        own_key = next((key for key, value in source.settings(record).items() if use.place.word() in value), "")
        twins = (Place(source, one) for one in source.index_for(use.mention).within(records, self.successor))
        others = (one for one in twins if one.path == use.place.path and one.word() == word)
        siblings = {records.children[records.index_at(one.mention.start)] for one in others} - {record}
        return any(kind(sibling) == kind(record) for sibling in siblings)

    def _would_repeat_value(self, revision: Revision, use: Use) -> bool:
        """Whether it is a plain value of an axis that keeps the successor's."""
        if not use.site.axis or not use.series or use.series.irregular or self.successor not in use.series.members:
            return False
        return not revision.removes([use.series.parent, use.series.members[self.successor]])

    def _would_repeat_item(self, use: Use) -> bool:
        """Whether it starts an item in YAML that is held as text, as a sibling does for the successor."""
        source, nodes = use.place.source, use.place.nodes
        line = source.value(nodes[-1])
        block = next((node for node in reversed(nodes) if node.kind is Kind.BLOCK), None)
        if not block or not re.match(r"- \w+: ", line):
            return False
        first_lines = (source.value(item.children[0] if item.children else item) for item in block.children)
        return respelt(line, self.python, self.successor) in first_lines

    def _moved(self, text: str) -> str:
        return respelt(text, self.python, self.successor)

    def _is_path(self, path: str) -> bool:
        return any(f"/{path}/" in f"/{name}/" for name in self.files if path in name)

    def _is_module(self, name: str) -> bool:
        return self._is_path(f"{name}.py") or self._is_path(f"{name}/__init__.py")

    def _is_file(self, base_name: str) -> bool:
        """A job may add the suffix where it uses the name."""
        names = (name.rpartition("/")[2] for name in self.files if base_name in name)
        return any(base_name in (name, name.rpartition(".")[0]) for name in names)


def _image_of_distribution(use: Use) -> str | None:
    """The image that a matrix runs this Python in, if that has only the few Pythons of its distribution."""
    holders = (node for node in reversed(use.place.nodes[:-1]) if node.kind in (Kind.LIST, Kind.RECORD))
    row = next(holders, None) if use.place.under(r"\bmatrix\.") else None
    values = use.place.source.settings(row).values() if row and all(map(_is_value, row.children)) else ()
    return next(filter(_DISTRIBUTION.match, values), None)


def _is_value(node: Node) -> bool:
    return not node.children or node.children[-1].is_leaf


def _path(use: Use) -> str | None:
    """The relative path that the mention lies in, up to the end of its own part: data/py39 in data/py39/a.txt."""
    folders = re.search(r"(?<![\w./-])(?:\./)?((?:[\w.-]+/)+)[\w.-]*$", use.place.before)
    return folders[1] + use.place.word() if folders else None


def _other_spelling(use: Use) -> str | None:
    """A name in its line or record that ends in the Python's digits and is never edited, such as data39 or PY39."""
    source = use.place.source
    start, code = use.mention.start - len(use.place.before), use.place.line.partition(" #")[0]
    if use.place.under(r"\bmatrix\b") and (record := innermost_flat_record(use.place.nodes)):
        start, code = (
            record.start,
            re.sub(r" #.*", lambda found: " " * len(found[0]), source.text[record.start : record.end]),
        )
    for name in re.finditer(rf"\b[A-Za-z]+(3\.?{use.python.minor})\b(?!\.\d)", code):
        digits = Node(Kind.TEXT, start + name.start(1), start + name.end(1))
        is_mention = source.index.within(digits) or source.index_of_others.within(digits)
        if not (is_mention and source.root.trail(digits.start)[-1].is_leaf):
            return name[0]
    return None


def _unrecognized_heading(revision: Revision, use: Use) -> str | None:
    """The target of a makefile that the mention lies under, if it is named after the Python and is never edited."""
    if use.place.source.kind.name != "script":
        return None
    for node in (node for node in use.place.nodes if node.name):
        named = re.match(rf"[\w.-]*3[-._]?{use.python.minor}\b[\w-]*(?=:)", node.name)
        in_name = map(revision.document.use, use.place.source.index.within(node.children[0], use.python))
        if named and all(one.site in (NOT_A_PYTHON, UNSURE) for one in in_name):
            return named[0]
    return None


def _is_only_a_name(use: Use) -> bool:
    """Whether it lies in the name of a job of GitHub's that names its Python nowhere else."""
    job, source = scope(use), use.place.source
    if not job.name or not job.children[0].holds(use.mention.start) or "runs-on" not in entries(job.children[-1]):
        return False
    text = source.text[job.start : job.end]
    return len(source.index_for(use.mention).within(job, use.python)) == 1 and not _READS_ELSEWHERE.search(text)


def _key_of_minor(use: Use) -> str | None:
    """As in {python: "3.9", minor: 9}."""
    record = innermost_fields(use.place.nodes)
    keys = (key for key, node in record.items() if use.place.source.value(node) == str(use.python.minor))
    return next((key for key in keys if re.search("minor|py", key, re.IGNORECASE)), None)


def has_pypy(use: Use, python: Python) -> bool:
    """Whether the mention is of PyPy, and there is a PyPy for this Python."""
    is_named = any(not one.cpython and one.python == python for one in use.place.source.mentions)
    return not use.place.follows(r"(graalpy|python)\W?$") and (python.version <= NEWEST_PYPY.version or is_named)
