"""The files that belong to a project."""

import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

# A repository's configuration can name a program as its file system monitor, and make paths start at its top.
_GIT = ("git", "-c", "core.fsmonitor=false", "-c", "grep.fullName=false", "--literal-pathspecs")
_TOOL_FOLDERS = frozenset({".git", ".hg", ".svn", ".tox", ".nox", ".eggs", "__pycache__", "node_modules"})


def list_files(root: Path) -> list[str]:
    """Tracked and unignored files, as sorted paths relative to ``root``. Git lists deleted files and submodules too."""
    return sorted(set(_ask_git(root, "ls-files", "-zco", "--exclude-standard") or _walk(root)))


def tracked_without(root: Path, patterns: Iterable[str]) -> set[str]:
    """Tracked files in which none of the regular expressions matches. Empty without git, or if it lacks PCRE."""
    searches = (f"-e{pattern}" for pattern in patterns)
    return set(_ask_git(root, "grep", "--files-without-match", "-z", "--text", "--no-color", "-P", *searches))


def uncommitted(root: Path, paths: Iterable[Path]) -> set[Path]:
    """
    Those of the files that git could not bring back: untracked, ignored, staged or modified.

    Empty outside a git repository. Where there is one and git cannot read it, all of them.
    """
    names = {Path(os.path.relpath(path, root)).as_posix(): path for path in paths}
    if not names or not is_under_git(root):
        return set()
    # Comparing contents, unlike `git status`, sees through assume-unchanged and writes nothing to the index.
    entries = (entry.split(maxsplit=3) for entry in _ask_git(root, "ls-tree", "-z", "HEAD", "--", *names))
    committed = {name: blob for _, _, blob, name in entries if name in names and names[name].is_file()}
    hashed = _ask_git(root, "hash-object", "--", *committed, separator="\n") if committed else []
    intact = {name for name, blob in zip(committed, hashed, strict=False) if committed[name] == blob}
    return {path for name, path in names.items() if name not in intact}


def matcher(patterns: Iterable[str]) -> Callable[[str], bool]:
    """Tells whether a relative path matches patterns in the syntax of .gitignore."""
    return _ignore_rules(patterns).match_file


def _ignore_rules(lines: Iterable[str]) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec

    return GitIgnoreSpec.from_lines(filter(_is_pattern, lines))


def _is_pattern(line: str) -> bool:
    """Git passes over these lines, where pathspec raises."""
    return line.strip() != "!" and not line.rstrip().endswith("\\")


def is_under_git(root: Path) -> bool:
    return "GIT_DIR" in os.environ or any((folder / ".git").exists() for folder in (root, *root.parents))


def _ask_git(root: Path, *arguments: str, separator: str = "\0") -> list[str]:
    if not is_under_git(root):
        return []
    import shutil

    from wheellock.system.process import run

    if not shutil.which("git"):
        return []
    # The C locale makes patterns match bytes.
    listed = run([*_GIT, *arguments], cwd=root, env={**os.environ, "LC_ALL": "C"})
    return listed.stdout.split(separator)[:-1] if listed.ok else []


def _walk(root: Path) -> Iterator[str]:
    rules: dict[str, GitIgnoreSpec] = {}

    def ignored(name: str) -> bool:
        verdicts = (rules[base].check_file(name[len(base) :]).include for base in reversed(bases))
        return next((verdict for verdict in verdicts if verdict is not None), False)

    for folder, folders, files in os.walk(root):
        prefix = "" if folder == str(root) else Path(folder).relative_to(root).as_posix() + "/"
        if prefix and ("pyvenv.cfg" in files or ".git" in files or ".git" in folders):
            folders.clear()
            continue
        if ".gitignore" in files:
            lines = Path(folder, ".gitignore").read_text("utf-8-sig", "replace").splitlines()
            rules[prefix] = _ignore_rules(lines)
        above = ["", *(prefix[: index + 1] for index, letter in enumerate(prefix) if letter == "/")]
        bases = [base for base in above if base in rules]
        folders[:] = [name for name in folders if name not in _TOOL_FOLDERS and not ignored(f"{prefix}{name}/")]
        yield from (prefix + name for name in files if not ignored(prefix + name))
