"""Finds the commit that a version control requirement means, and checks it out."""

import base64
import os
import re
import tempfile
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import unquote, urlsplit

from wheellock.core.addresses import expand, is_remote, without_user
from wheellock.core.errors import CannotRunError, InputError
from wheellock.core.secrets import redact
from wheellock.index.store import Store
from wheellock.locks.inputs.model import Entry, GitRepository
from wheellock.system.process import Completed, run

_LONGEST_FETCH = 1800
_FULL_COMMIT = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
# Git sets these for its hooks. They would turn every command on the user's own repository.
_REPOSITORY_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR")


def without_repository(variables: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in variables.items() if name not in _REPOSITORY_VARIABLES}


class Remote:
    """The git repository that an entry names."""

    def __init__(self, entry: Entry, repository: GitRepository) -> None:
        self._entry, self._repository = entry, repository
        self._revision = expand(repository.revision or "HEAD")

    def commit(self, locked: str | None) -> str:
        """The revision's commit. One that the lock has is kept for as long as the branch holds it."""
        if _FULL_COMMIT.fullmatch(self._revision.lower()):
            return self._revision.lower()
        locked = locked if _FULL_COMMIT.fullmatch(locked or "") else None
        known, place = Store("commits", bool), f"{without_user(self._repository.url)} {self._revision}"
        if locked and (locked.startswith(self._revision) or known.load(f"{place} {locked}")):
            return locked
        commit = self._find(locked)
        known.save(f"{place} {commit}", True)
        return commit

    def check_out(self, commit: str, folder: Path) -> Path:
        """Gives the project's own folder, which may be a subdirectory."""
        self._clone(folder)
        if not self._git("cat-file", "-e", f"{commit}^{{commit}}", cwd=folder).ok:
            # No branch holds it, as for a pull request.
            self._require(self._git("fetch", "--quiet", "origin", commit, cwd=folder), commit)
        self._require(self._git("checkout", "--quiet", "--detach", commit, cwd=folder), commit)
        if (folder / ".gitmodules").exists():
            self._reach(self._git("submodule", "update", "--quiet", "--init", "--recursive", cwd=folder))
        project = (folder / self._repository.subdirectory).resolve()
        if not (project.is_dir() and project.is_relative_to(folder.resolve())):
            raise self._refusal(f"the repository has no folder {self._repository.subdirectory}")
        return project

    def _find(self, locked: str | None) -> str:
        revision = self._revision
        listed = self._reach(self._git("ls-remote", "--", self._url, revision, f"{revision}^{{}}"))
        commits = {name: commit for commit, name in (line.split("\t") for line in listed.stdout.splitlines())}
        # As in pip, a branch goes before a tag of the same name. "^{}" is the commit that an annotated tag points to.
        names = [f"refs/heads/{revision}", f"refs/tags/{revision}^{{}}", f"refs/tags/{revision}", revision]
        name = next((each for each in names if each in commits), None)
        if name and (name.startswith("refs/tags/") or locked in (None, commits[name])):
            return commits[name]
        with tempfile.TemporaryDirectory(prefix="wheellock-", ignore_cleanup_errors=True) as folder:
            self._clone(Path(folder))
            if name and locked:
                is_held = self._git("merge-base", "--is-ancestor", locked, commits[name], cwd=Path(folder)).ok
                return locked if is_held else commits[name]
            found = self._git("rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}", cwd=Path(folder))
            return self._require(found, revision).stdout.strip()

    @property
    def _url(self) -> str:
        """A login over HTTP is left out: git would show it to other users, and write it where a build can read it."""
        url = expand(self._repository.url)
        return without_user(url) if is_remote(url) else url

    def _clone(self, folder: Path) -> None:
        # The whole history, from which a backend may work out the version, but only the files that are asked for.
        self._reach(self._git("clone", "--quiet", "--no-checkout", "--filter=blob:none", "--", self._url, str(folder)))

    def _git(self, *arguments: str, cwd: Path | None = None) -> Completed:
        env = without_repository(os.environ)
        env |= {"GIT_TERMINAL_PROMPT": "0", "GIT_LFS_SKIP_SMUDGE": "1", "LC_ALL": "C"}
        address = urlsplit(expand(self._repository.url))
        if is_remote(self._url) and address.username:
            login = base64.b64encode(f"{unquote(address.username)}:{unquote(address.password or '')}".encode()).decode()
            at = int(env.get("GIT_CONFIG_COUNT") or 0)
            env[f"GIT_CONFIG_KEY_{at}"] = f"http.{self._url}.extraHeader"
            env[f"GIT_CONFIG_VALUE_{at}"] = f"Authorization: Basic {login}"
            env["GIT_CONFIG_COUNT"] = str(at + 1)
        return run(["git", *arguments], cwd=cwd, env=env, timeout=_LONGEST_FETCH)

    def _reach(self, done: Completed) -> Completed:
        if done.ok:
            return done
        said = "\n".join(line for line in redact(done.stderr).splitlines()[-6:] if line) or "it gave no answer in time"
        message = f"git cannot read {without_user(self._repository.url)}:\n{said}"
        fix = "Check the address, the network, and that git can sign in without a prompt."
        raise CannotRunError("repository-unavailable", message, self._entry.path, self._entry.line, fix)

    def _require(self, done: Completed, revision: str) -> Completed:
        if not done.ok:
            raise self._refusal(f"{without_user(self._repository.url)} has no branch, tag or commit {revision}")
        return done

    def _refusal(self, message: str) -> InputError:
        return InputError("unknown-revision", message, self._entry.path, self._entry.line, "Correct the address.")
