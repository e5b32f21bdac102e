"""Addresses as inputs spell them: with ${VARIABLES}, credentials, or as local paths."""

import contextlib
import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from urllib.parse import unquote

from wheellock.core.errors import UsageError
from wheellock.core.secrets import SECRET_PARAMETER, may_be_token, remember_credentials, remember_secret

ARCHIVES = (".whl", ".tar.gz", ".zip", ".tar.bz2", ".tar.xz", ".tgz", ".tar")
VARIABLE = re.compile(r"\$\{(\w+)\}")
_USER_INFO = re.compile(r"(?<=://)([^/\s]*)@")
_SEPARATORS = re.compile(r"""[/?&#@\s"']|=(?![=/]|$)""")
# A commit, a sha256, or what is left of a digest after two folders of two digits.
_DIGEST = re.compile(r"[0-9a-f]{40}|[0-9a-f]{60}|[0-9a-f]{64}")
# pip and uv leave any other variable as it is.
_EXPANDED_NAME = re.compile(r"[A-Z0-9_]+")
TOKEN_VARIABLE = "INDEX_TOKEN"


def is_remote(location: str) -> bool:
    return location.lower().startswith(("http://", "https://"))


def is_local(location: str) -> bool:
    """An address that starts with a variable may be either."""
    return location.lower().startswith("file:") or not ("://" in location or VARIABLE.match(location))


def is_path(location: str) -> bool:
    """Local, and not spelled as a full URL, which a lock repeats as it is."""
    return is_local(location) and "://" not in location


def local_path(location: str) -> Path:
    """The path in a file: URL, which may be relative. Anything else is a path already."""
    if not location.lower().startswith("file:"):
        return Path.home() / location[2:] if location.startswith("~/") else Path(location)
    path = unquote(re.sub(r"^//[^/]*|[?#].*", "", location[len("file:") :]))
    return Path(path[1:] if re.match(r"/[A-Za-z]:", path) else path)


def filename_in(url: str) -> str:
    return unquote(url.partition("#")[0].partition("?")[0].rpartition("/")[2])


def expand(text: str) -> str:
    """Fill in ${VARIABLES}. Whatever credentials the result holds are masked from then on."""

    def value(match: re.Match[str]) -> str:
        if not _EXPANDED_NAME.fullmatch(match[1]):
            message = f"pip would not expand {match[0]}: a variable's name must be in capitals"
            raise UsageError("unset-variable", message, fix=f"Write ${{{match[1].upper()}}}, and set that.")
        if not (found := os.environ.get(match[1])):
            raise UsageError("unset-variable", f"{match[0]} is not set", fix=f"Set {match[1]} in the environment.")
        if _stands_for_secret(match):
            remember_secret(found, variable=match[1])
        return found

    expanded = VARIABLE.sub(value, text)
    remember_credentials(expanded)
    if VARIABLE.fullmatch(text.strip().rpartition(" ")[2]):  # A whole address, kept out of the file for a reason.
        for token in path_tokens(expanded.strip().rpartition(" ")[2]):
            remember_secret(token)
    return expanded


def remember_written_secrets(text: str) -> None:
    """For text that this run may never use, and so must not stop it: its credentials are secret all the same."""
    with contextlib.suppress(UsageError):
        expand(text)


def _stands_for_secret(variable: re.Match[str]) -> bool:
    """By its place: in the login, a folder or the query of a remote address, and not in its host or file name."""
    before, after = variable.string[: variable.start()], variable.string[variable.end() :]
    _, is_address, since_scheme = re.split(r"\s", before)[-1].partition("://")
    if not is_address or "file://" in before.lower():
        return False
    if "/" not in since_scheme:
        return "@" in after.partition("/")[0]
    in_file_name = "/" not in after and filename_in(re.split(r"\s", after)[0]).endswith(ARCHIVES)
    is_version = re.fullmatch(r"v?\d+(?:\.\d+)+\w{0,8}", os.environ[variable[1]])
    return "?" in since_scheme or not (in_file_name or is_version)


def without_user(url: str) -> str:
    return _USER_INFO.sub("", url, count=1) if "@" in url else url


def without_password(url: str) -> str:
    """The address as a lock may hold it. A lone user name counts as a password: many indexes take a token so."""
    url = SECRET_PARAMETER.sub(rf"\g<name>${{{TOKEN_VARIABLE}}}", url)
    match = _USER_INFO.search(url)
    return url if match and VARIABLE.fullmatch(match[1].split(":", 1)[-1] or match[1][:-1]) else without_user(url)


def path_tokens(url: str, public: Sequence[str] = ()) -> list[str]:
    """
    The parts of a remote address's path and query that may be tokens, as some indexes take one there.

    A part that is also in one of the ``public`` texts is none. Nor, in a file's address, is its name, digest or commit.
    """
    if not is_remote(url := url[url.lower().find("http") :]):  # It may follow an option, or git+.
        return []
    _, _, past_host = without_user(url).partition("://")[2].partition("#")[0].partition("/")
    parts = [part for part in _SEPARATORS.split(past_host) if not part.endswith((*ARCHIVES, ".html"))]
    if filename_in(url).endswith(ARCHIVES) or "@" in past_host:
        parts = [part for part in parts if not _DIGEST.fullmatch(part)]
    return [part for part in parts if "${" not in part and may_be_token(part) and not is_among(part, public)]


def is_among(part: str, texts: Iterable[str]) -> bool:
    """Whether one of the texts has this as a whole part of an address, or is just this."""
    whole = rf"(?<![\w-]){re.escape(part)}(?![\w-])"
    return any(part in text and re.search(whole, text) for text in texts)
