"""Scores ``python add`` and ``drop`` against what maintainers committed. See docs/pythons.md.

    python -m benchmarks.history CLONES [BATCH...] [--show]

CLONES holds a git directory for each repository, at OWNER+NAME/repo. The command runs on each commit's parent.
A labelled hunk is a hit if wheellock removed and added the same lines in that file. Edits that the maintainers did not
make are listed, and must be read: they may be wrong, or the maintainers may have missed them.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

COMMITS = Path(__file__).with_name("history.json")
LARGEST_FILE = 1 << 20


@dataclass(frozen=True)
class Commit:
    """A maintainer's commit. ``hunks`` are the model-labelled ones that follow from ``commands`` alone, by file."""

    batch: str
    repo: str
    commit: str
    commands: list[str]
    hunks: dict[str, list[int]]


@dataclass
class Hunk:
    """One hunk of ``git diff -U0``, with its removed and added lines stripped of indentation."""

    file: str
    line: int
    changes: list[str] = field(default_factory=list)


def git(folder: Path, *arguments: str, stdin: bytes | None = None) -> bytes:
    return subprocess.run(["git", "-C", folder, *arguments], input=stdin, capture_output=True, check=True).stdout


def hunks(folder: Path, *revisions: str) -> list[Hunk]:
    found: list[Hunk] = []
    file, in_header = "", True
    for line in git(folder, "diff", "--no-renames", "-U0", *revisions).decode(errors="replace").splitlines():
        if line.startswith("diff --git"):
            file, in_header = line.rpartition(" b/")[2], True
        elif start := re.match(r"@@ -(\d+)", line):
            found.append(Hunk(file, int(start[1])))
            in_header = False
        elif not in_header and line.startswith(("+", "-")) and line[1:].strip():
            found[-1].changes.append(line[0] + line[1:].strip())
    return found


def small_files(clone: Path, revision: str) -> Iterator[tuple[str, bytes]]:
    """A partial clone may lack the large ones."""
    entries = [entry.split(b"\t", 1) for entry in git(clone, "ls-tree", "-rz", revision).split(b"\0") if entry]
    blobs = [(info.split()[2], name.decode()) for info, name in entries if info.startswith(b"100")]
    batch, position = git(clone, "cat-file", "--batch", stdin=b"\n".join(blob for blob, _ in blobs)), 0
    for _, name in blobs:
        start = batch.index(b"\n", position) + 1
        header, position = batch[position:start].split(), start
        if header[-1] != b"missing":
            size = int(header[2])
            position += size + 1
            if size <= LARGEST_FILE:
                yield name, batch[start : start + size]


def check_out(clone: Path, revision: str, folder: Path) -> None:
    for name, content in small_files(clone, revision):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    git(folder, "init", "-q")
    # A collection in the background would write to the folder while it is being removed.
    git(folder, "config", "gc.auto", "0")
    git(folder, "add", "-Af")
    git(folder, "-c", "user.name=benchmark", "-c", "user.email=benchmark@example.org", "commit", "-qm", revision)


def run(commit: Commit, folder: Path, wheellock: str) -> list[str]:
    """Runs the commands, and returns their warnings and errors."""
    said = []
    for command in commit.commands:
        arguments = [wheellock, "python", *command.split(), "--no-lock", "--format", "json"]
        report = json.loads(subprocess.run(arguments, cwd=folder, capture_output=True, check=False).stdout)
        findings = (one for one in report["findings"] if one["severity"] != "note")
        said += [f"{one['code']} {one['path']}:{one['line']} {one['message']}" for one in findings]
    git(folder, "add", "-AN")
    return said


def score(commit: Commit, clone: Path, folder: Path, wheellock: str, show: bool) -> tuple[int, int]:
    """The hits and the labelled hunks. ``folder`` holds the commit's parent."""
    said = run(commit, folder, wheellock)
    ours, theirs = hunks(folder, "HEAD"), hunks(clone, f"{commit.commit}^", commit.commit)
    wanted = [hunk for hunk in theirs if hunk.line in commit.hunks.get(hunk.file, ())]
    missed = [hunk for hunk in wanted if not _changes([hunk]) <= _changes(ours)]
    extra = [hunk for hunk in ours if not _changes([hunk]) <= _changes(theirs)]
    hits = len(wanted) - len(missed)
    print(f"{commit.repo} {commit.commit[:10]} {', '.join(commit.commands)}: {hits}/{len(wanted)}")
    for verdict, found in (("missed", missed), ("extra", extra)):
        for hunk in found:
            print(f"  {verdict} {hunk.file}:{hunk.line}", *(hunk.changes if show else ()), sep="\n      ")
    if show:
        print(*(f"  {line}" for line in said), sep="\n")
    return hits, len(wanted)


def _changes(found: list[Hunk]) -> set[tuple[str, str]]:
    return {(hunk.file, change) for hunk in found for change in hunk.changes}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("clones", type=Path)
    parser.add_argument("batches", nargs="*")
    parser.add_argument("--show", action="store_true", help="print the lines of each hunk, and the warnings")
    parser.add_argument("--wheellock", default=str(Path(sys.executable).with_name("wheellock")))
    options = parser.parse_args()
    commits = [Commit(**entry) for entry in json.loads(COMMITS.read_text("utf-8"))]
    for batch in options.batches or dict.fromkeys(commit.batch for commit in commits):
        scores = []
        for commit in (commit for commit in commits if commit.batch == batch):
            clone = options.clones / commit.repo.replace("/", "+") / "repo"
            with tempfile.TemporaryDirectory() as folder:
                check_out(clone, f"{commit.commit}^", Path(folder))
                scores.append(score(commit, clone, Path(folder), options.wheellock, options.show))
        hits, labelled = map(sum, zip(*scores, strict=True))
        print(f"batch {batch}: {hits} of {labelled} hunks ({hits / labelled:.1%}) in {len(scores)} commits")


if __name__ == "__main__":
    main()
