"""Takes a Python out of a list of build selectors, such as ``pp* cp39-* cp3{9,10}-win32``."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from itertools import pairwise

from wheellock.core.python import Python
from wheellock.pythons.edit.revision import Revision
from wheellock.pythons.edit.rules.followers import scope
from wheellock.pythons.edit.splicing import Edit
from wheellock.pythons.edit.verdicts import EDITED, LOOK
from wheellock.pythons.recognizers.builders.cibuildwheel import BUILD, SKIP
from wheellock.pythons.sites.place import Use
from wheellock.pythons.sites.series import Series
from wheellock.pythons.sites.spellings import find_mentions, respelt
from wheellock.pythons.syntax.tree import Kind, Node, innermost_record, items

_SELECTOR = r"(?:[\w*?.:!\[\]-]|\{[\w.,]*\})+"
_SELECTORS = re.compile(rf"{_SELECTOR}(?:[ \t]+{_SELECTOR})*")
_WITH_VARIABLE = re.compile(r"""(?<![^\s"',\[])[^\s"',$]*+(?:\$(?:\{\{[^{}]*\}\})?[^\s"',$]*+)++""")
# A choice of builds that names Pythons or takes them from a variable, as cp3* does not.
_CHOOSES_BUILDS = re.compile(
    r"(?:CIBW_BUILD\b|^ *build *=)[^*]{0,200}?(?:cp3?(?:[4-9{\[]|1\d)|\$)|--only\b|\bonly:|REQUIRES_PYTHON",
    re.MULTILINE,
)
_ALTERNATIVE = r"(?:[\w*?.:!\[\]-]|\{[\w.,*-]*\})+"
_ALTERNATIVES = re.compile(rf"""["']?\{{(?P<parts>{_ALTERNATIVE}(?:,{_ALTERNATIVE})+)\}}["']?""")


def covers_whole_python(use: Use) -> bool:
    """As cp313-* does, and cp313-win32 does not."""
    return use.place.precedes(r"""^([\w,]*[]}])?-?\*(["'\s,\]}]|$)""")


def is_covered(use: Use, successor: Python) -> bool:
    """Whether a build selector, once moved, would add nothing to a wider one beside it: cp39-* cp31?-*."""
    if use.site is not BUILD or use.mention.braced or not use.mention.cpython or _holds_variable(use):
        return False
    moved = successor.abi + _platforms(use)
    entry = entry_of(use.place.nodes) if use.place.keys else use.place.nodes[-1]
    written = use.place.source.text[entry.start : entry.end]
    others = re.findall(_SELECTOR, _WITH_VARIABLE.sub(" ", written))
    universal = re.sub(r"(?<=macosx_)(x86_64|arm64)$", "universal2", moved)
    return any(fnmatchcase(moved, other) or other == universal for other in others if other != moved)


def _holds_variable(use: Use) -> bool:
    """As cp39-${{ matrix.arch }} does. What it selects is not known, and it ends later than it seems to."""
    return bool(use.place.covering(_WITH_VARIABLE))


def _platforms(use: Use) -> str:
    """The rest of the selector: -win* in cp39-win* and in cp3{9,10}-win*."""
    rest = re.split(r"[]}]", use.place.after, maxsplit=1)[-1] if use.mention.braced else use.place.after
    return re.split(r"[\s\"',]", rest)[0]


def _overlap(one: Use, other: Use) -> bool:
    first, second = _platforms(one), _platforms(other)
    return scope(one) is scope(other) and (fnmatchcase(first, second) or fnmatchcase(second, first))


def drop_selectors(
    revision: Revision, selectors: Sequence[Use], uses: Sequence[Use], python: Python, successor: Python
) -> None:
    """Skips and overrides go with their builds. Where the builds move, as an abi3 wheel's do, they move too."""
    builds = [use for use in uses if use.site is BUILD]
    own = [use for use in builds if use.python == python]
    moving = [use for use in own if revision.is_open(use)]
    moot = []
    for use in selectors:
        is_moving = any(len(moving) == len(own) or scope(build) is scope(use) for build in moving)
        has_twin = use.series and successor in use.series.members
        was_built = any(build.python == successor and _overlap(build, use) for build in builds)
        if is_moving and use.mention.cpython and not has_twin and not was_built:
            revision.move(use, successor)
        else:
            moot.append(use)
    remove_selectors(revision, moot)


def keep_skips_of_unlisted_builds(revision: Revision, uses: Sequence[Use]) -> None:
    """With no floor above it, cibuildwheel goes on building a Python unless the file says which ones to build."""
    source = revision.document.source
    skips = [use for use in uses if use.site.selectors]
    if not skips or _CHOOSES_BUILDS.search(source.text):
        return
    # A skip of the whole Python stays, and is added where the one before has it.
    skipped = (use for use in revision.document.uses() if use.site is SKIP and covers_whole_python(use))
    if any(skips[0].python.minor - use.python.minor in (0, 1) for use in skipped):
        return
    for use in skips:
        message = f"{use.site.name}: this stays, as no requires-python keeps cibuildwheel from building {use.python}"
        revision.say(use, LOOK, message, f"Skip all builds of {use.python}.")


def extend_skips_of_old_pythons(revision: Revision, uses: Sequence[Use], python: Python, successor: Python) -> None:
    """A project that keeps its old Pythons out with ``cp37-* cp38-*`` needs the dropped one there too."""
    previous = Python(3, python.minor - 1)
    skips = [use for use in (*uses, *revision.document.uses(previous, cpython=False)) if use.site is SKIP]
    whole = list(filter(covers_whole_python, skips))
    done = {(entry_of(use.place.nodes), use.mention.cpython) for use in whole if use.python == python}
    # Where the later ones are skipped too, the dropped Python builds the one abi3 wheel.
    later = {entry_of(use.place.nodes): use for use in whole if use.python == successor and use.mention.cpython}
    for use in (use for use in whole if use.python == previous):
        entry = entry_of(use.place.nodes)
        if (entry, use.mention.cpython) in done or revision.hold_back(use):
            continue
        if use.mention.cpython and entry in later:
            message = f"{use.site.name}: this skips {successor}, which has to take over the builds of {python}"
            revision.say(later[entry], LOOK, message, f"Skip {python} in its place.")
        else:
            _repeat_selector(revision, use, python)


def extend_skips_of_free_threading(revision: Revision, uses: Sequence[Use], python: Python) -> None:
    """A project that skips ``cp314t-*`` does not want the free-threaded build of the next Python either."""
    previous, new = (Python(3, minor, free_threaded=True) for minor in (python.minor - 1, python.minor))
    skips = [use for use in uses if use.site is SKIP and covers_whole_python(use)]
    done = {entry_of(use.place.nodes) for use in skips if use.python == new}
    for use in (use for use in skips if use.python == previous and entry_of(use.place.nodes) not in done):
        _repeat_selector(revision, use, new)


def _repeat_selector(revision: Revision, use: Use, python: Python) -> None:
    pairs = pairwise(use.trail)
    lists = [(parent, item) for parent, item in pairs if parent.kind in (Kind.LIST, Kind.BLOCK) and _is_one(use, item)]
    if lists:
        parent, item = lists[-1]
        revision.clone(use, Series(parent, {use.python: item}), use.python, python, item, before=False)
    elif word := re.compile(rf"[cp]p{_SELECTOR}").match(revision.document.text, use.mention.start - len("cp")):
        new = respelt(word[0], use.python, python)
        revision.rewrite(use, Edit(word.end(), word.end(), f" {new}"), f"added {python}")


def _is_one(use: Use, item: Node) -> bool:
    """Whether the item is a single selector, or a part of one."""
    return bool(re.fullmatch(_SELECTOR, use.place.source.value(item)))


def remove_selectors(revision: Revision, uses: Sequence[Use]) -> None:
    by_leaf: dict[Node, list[Use]] = {}
    for use in uses:
        if use.mention.braced and use.series and use.item:
            revision.remove(use.series.parent, use.item)
        else:
            by_leaf.setdefault(use.place.nodes[-1], []).append(use)
    for leaf, within in by_leaf.items():
        _shorten(revision, leaf, within)


def _shorten(revision: Revision, leaf: Node, uses: Sequence[Use]) -> None:
    """Takes out of one string the selectors that hold the mentions."""
    if _remove_alternatives(revision, leaf, uses):
        return
    text, first = revision.document.text, uses[0]
    runs = _SELECTORS.finditer(text, leaf.start, leaf.end)
    run = next((run for run in runs if run.start() <= first.mention.start < run.end()), None)
    words = list(re.compile(_SELECTOR).finditer(text, *run.span())) if run else []
    if text.endswith("=", 0, run.start() if run else 0):
        # In a shell, a value without quotes ends at the first space, and the command follows.
        del words[1:]
    owners = [next((use for use in uses if word.start() <= use.mention.start < word.end()), None) for word in words]
    is_shared = any(use and _names_others(word[0], use) for word, use in zip(words, owners, strict=True))
    is_shared |= any(map(_holds_variable, uses))
    if not run or is_shared or text.count("{", leaf.start, run.start()) > text.count("}", leaf.start, run.start()):
        for use in uses:
            revision.say(use, LOOK, f"{use.site.name}: remove {use.python} from this selector by hand")
    elif all(owners) and run[0] == revision.document.source.value(leaf):
        _remove_value(revision, uses)
    else:
        _remove_words(revision, leaf, words, owners)


def _names_others(selector: str, use: Use) -> bool:
    return any(mention.python.version != use.python.version for mention in find_mentions(selector))


def _remove_words(revision: Revision, leaf: Node, words: Sequence[re.Match[str]], owners: Sequence[Use | None]) -> None:
    """Each word that has an owner goes, with the space before it, or with that after it if no word is left before."""
    for index, use in enumerate(owners):
        if not use:
            continue
        if not all(owners[:index]):
            edit = Edit(words[index - 1].end(), words[index].end())
        else:
            edit = Edit(words[index].start(), words[index + 1].start() if words[index + 1 :] else words[index].end())
        revision.rewrite(use, edit, f"removed {use.python}")
    kept = [word for word, use in zip(words, owners, strict=True) if not use]
    # Without quotes, YAML would read a value that now starts with a star as an alias.
    if owners[0] and kept and leaf.kind is Kind.NUMBER and words[0].start() == leaf.start and kept[0][0][0] in "*?{[!":
        for position in (kept[0].start(), leaf.end):
            revision.rewrite(owners[0], Edit(position, position, '"'), f"removed {owners[0].python}")


def _remove_value(revision: Revision, uses: Sequence[Use]) -> None:
    """Removes a string in which no selector is left, and each key or table that is left empty by that."""
    first, nodes = uses[0], uses[0].place.nodes
    if _hides_a_wider_setting(first):
        message = "without this the wider setting of its name would apply, so decide what it should be"
        for use in uses:
            revision.say(use, LOOK, f"{use.site.name}: {message}")
        return
    lists = (node for node in nodes if node.kind is Kind.LIST and node.start > entry_of(nodes).start)
    is_last = all(len(node.children) == 1 for node in lists)
    if first.place.key == "select" and is_last and (table := innermost_record(nodes)):
        # An override that selects nothing goes as a whole.
        nodes = nodes[: nodes.index(table) + 1]
    revision.prune(nodes)
    revision.say(first, EDITED, f"{first.site.name}: removed {first.python}")


def _remove_alternatives(revision: Revision, leaf: Node, uses: Sequence[Use]) -> bool:
    """Takes them out of a selector such as {*-win32,cp39-*}. False if the leaf is not one."""
    text = revision.document.text
    braced = _ALTERNATIVES.fullmatch(text, leaf.start, leaf.end)
    if not braced:
        return False
    parts = re.compile(_ALTERNATIVE).finditer(text, *braced.span("parts"))
    kept = [part[0] for part in parts if not any(part.start() <= use.mention.start < part.end() for use in uses)]
    if not kept:
        revision.prune(uses[0].place.nodes)
        return True
    new = kept[0] if len(kept) == 1 else "{" + ",".join(kept) + "}"
    for use in uses:
        revision.rewrite(use, Edit(braced.start("parts") - 1, braced.end("parts") + 1, new), f"removed {use.python}")
    return True


def _hides_a_wider_setting(use: Use) -> bool:
    """As the one skip of [tool.cibuildwheel.linux] hides that of [tool.cibuildwheel], and a job's its workflow's."""
    source, entry = use.place.source, entry_of(use.place.nodes)
    if len(items(entry.children[-1])) > 1 or not entry.name:
        return False
    tables = rf"tool\.cibuildwheel|env|variables|jobs\.{re.escape(scope(use).name)}\.env"
    outer = source.find(rf"(?:{tables})\.{re.escape(entry.name)}")
    return any(len(path) < len(use.place.path) for path, _ in outer)


def entry_of(nodes: Sequence[Node]) -> Node:
    """The innermost of the nodes that has a key."""
    return next((node for node in reversed(nodes) if node.name), nodes[0])
