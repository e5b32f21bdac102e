"""Addresses as inputs spell them: with ${VARIABLES}, credentials, or as local paths."""

import os
import re
from pathlib import Path
from urllib.parse import unquote

from wheellock.core.errors import UsageError
from wheellock.core.secrets import remember_credentials, remember_secret

ARCHIVES = (".whl", ".tar.gz", ".zip", ".tar.bz2", ".tar.xz", ".tgz", ".tar")
VARIABLE = re.compile(r"\$\{(\w+)\}")
_USER_INFO = re.compile(r"(?<=://)([^/\s]*)@")
_QUERY_SECRET = re.compile(r"(?i)(?<=[?&])([\w-]*(?:token|secret|password|key|signature)=)(?!\$\{)[^&#\s]+")
# Letters and digits in one long run. Hexadecimal is left out: indexes are also named for commits.
_PATH_SECRET = re.compile(r"(?<=[^/]/)(?![0-9a-f]+(?:/|$))(?=(?:[A-Za-z]*\d){3})[A-Za-z0-9]{16,}(?=/|$)")
_TOKEN_VARIABLE = "${INDEX_TOKEN}"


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


def expand(text: str, *, secret: bool = True) -> str:
    """Fill in ${VARIABLES}. Whatever credentials the result holds are masked from then on."""

    def value(match: re.Match[str]) -> str:
        if not (found := os.environ.get(match[1])):
            raise UsageError("unset-variable", f"{match[0]} is not set", fix=f"Set {match[1]} in the environment.")
        if _stands_for_secret(match):
            remember_secret(found, variable=match[1])
        return found

    expanded = VARIABLE.sub(value, text)
    remember_credentials(expanded)
    return expanded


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
    return _USER_INFO.sub("", url, count=1)


def without_password(url: str) -> str:
    """The address as a lock may hold it. A lone user name counts as a password: many indexes take a token so."""
    url = _QUERY_SECRET.sub(rf"\1{_TOKEN_VARIABLE}", url)
    match = _USER_INFO.search(url)
    return url if match and VARIABLE.fullmatch(match[1].split(":", 1)[-1] or match[1][:-1]) else without_user(url)


def without_token(index: str) -> str:
    """An index's address as a lock may hold it: some take a token as a part of the path."""
    return _PATH_SECRET.sub(_TOKEN_VARIABLE, without_password(index))
