"""Projects as dictionaries of file names and texts, edited in this process."""

import re
import tempfile
from pathlib import Path

from wheellock.core.config.loading import load_config
from wheellock.core.progress import Progress
from wheellock.core.python import Python
from wheellock.pythons.check import check_sites
from wheellock.pythons.editing import plan_add, plan_drop
from wheellock.pythons.reading.search import Search
from wheellock.pythons.state import ProjectState
from wheellock.pythons.supported import supported_pythons


def settings(*versions):
    return {"wheellock.toml": f"pythons = {list(versions)}\n".replace("'", '"')}


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())


def read(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and ".git" not in path.parts)
    return {path.relative_to(folder).as_posix(): path.read_bytes().decode() for path in files}


def edit(files, command):
    """The files after a command such as "add 3.13", and its report."""
    verb, version = command.split()
    with tempfile.TemporaryDirectory() as name:
        root = Path(name)
        write(root, files)
        config, planner = load_config(root), {"add": plan_add, "drop": plan_drop}[verb]
        python = Python.parse(version)
        with Search(root, list(files), python, is_drop=verb == "drop") as search:
            report, plan = planner(ProjectState(config, supported_pythons(config)), python, search, Progress())
        changed = {change.path.relative_to(root).as_posix(): change.new for change in plan}
    after = {name: new for name, new in (files | changed).items() if new is not None}
    as_text = [name for name in after if name in changed and not isinstance(files.get(name), bytes)]
    return after | {name: after[name].decode() for name in as_text}, report


def check(files):
    with tempfile.TemporaryDirectory() as name:
        write(Path(name), files)
        config = load_config(Path(name))
        return check_sites(ProjectState(config, supported_pythons(config)))


def warned_lines(report):
    """The lines that the warnings on an edit point to, also those that were folded into another's. 0 is none."""
    warnings = [found for found in report.findings if found.code in ("needs-a-look", "dead-branch")]
    folded = (re.findall(r"\d+", found.message.partition("(also line")[2]) for found in warnings)
    return sorted({*(found.line or 0 for found in warnings), *(int(line) for lines in folded for line in lines)})


def sides(diff):
    """The texts before and after, from lines that start with a minus, a plus or a space."""
    lines = diff.splitlines()
    return tuple("".join(f"{line[2:]}\n" for line in lines if line[:1] != other) for other in "+-")
