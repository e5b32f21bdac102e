"""The inputs that a new Python's lock needs, in a project that names its inputs for their Python."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from wheellock.core.paths import normal, relative
from wheellock.core.plan import Change, Plan
from wheellock.core.text import read_text
from wheellock.locks.files import LockFile, with_python
from wheellock.locks.includes import included_files, with_includes_renamed
from wheellock.project.project import Project


def copy_inputs(project: Project, locks: Sequence[LockFile], plan: Plan) -> dict[Path, Path]:
    """
    Adds to the plan a py313.in made from py312.in, for each of the new ``locks`` that lacks one.

    Returns the counterpart of each such input of their siblings, whether or not it had to be made.
    """
    root, siblings = project.root, {lock.path: lock for lock in project.existing_locks()}
    counterparts = {}
    for lock in locks:
        if not lock.provenance.model or not (sibling := siblings.get(lock.provenance.model)):
            continue
        rename = partial(with_python, old=sibling.target.python, new=lock.target.python)
        theirs, ours = (_named_inputs(root, each) for each in (sibling, lock))
        pending = [path for path in ours if path not in theirs]
        originals = {normal(root / rename(relative(path, root))): path for path in included_files(theirs)}
        for path in pending:
            original = originals.pop(path, path)
            if original == path or original in project.lock_paths or not original.is_file():
                continue
            counterparts[original] = path
            if not path.exists() and not plan.get(path):
                file = read_text(original)
                plan.add(Change(path, None, file.encode(with_includes_renamed(file.text, rename))))
            pending += included_files([path], overlay=plan)
    return counterparts


def _named_inputs(root: Path, lock: LockFile) -> list[Path]:
    family = lock.filled_family
    return [normal(root / name) for name in (*family.sources, *family.constraints, *family.overrides)]
