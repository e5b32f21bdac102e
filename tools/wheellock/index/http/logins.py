"""Which user name and password go to which address."""

import contextlib
import os
import posixpath
from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING
from urllib.parse import SplitResult, unquote, urlsplit

from wheellock.core.secrets import remember_secret

if TYPE_CHECKING:
    from netrc import netrc


class Logins:
    """The credentials in the addresses of a policy's indexes, and in netrc."""

    def __init__(self, addresses: Iterable[str]) -> None:
        self._known = [url for url in map(urlsplit, addresses) if "@" in url.netloc]

    def of(self, url: SplitResult) -> tuple[str, str] | None:
        """The address's own, else those of the nearest index on its host, else netrc's."""
        candidates = [url] if "@" in url.netloc else [each for each in self._known if _may_share(each, url)]
        nearest = max(candidates, key=lambda each: _shared_length(each, url), default=None)
        user = unquote(nearest.username or "") if nearest else None
        if nearest and nearest.password:
            return user or "", unquote(nearest.password)
        if self._netrc and (entry := self._netrc.authenticators(url.hostname or "")):
            login, account, password = entry
            remember_secret(password)
            if user in (None, login):
                return login or account or "", password
        return None if user is None else (user, "")

    @cached_property
    def _netrc(self) -> "netrc | None":
        """As in pip, a file that cannot be read holds nothing."""
        names = [os.environ["NETRC"]] if os.environ.get("NETRC") else ["~/.netrc", "~/_netrc"]
        if path := next(filter(os.path.isfile, map(os.path.expanduser, names)), None):
            import netrc

            with contextlib.suppress(OSError, ValueError, netrc.NetrcParseError):
                return netrc.netrc(path)
        return None


def _may_share(index: SplitResult, url: SplitResult) -> bool:
    """Only with the same host and port, and never from https down to http."""
    return _place(index) == _place(url) and url.scheme in (index.scheme, "https")


def _place(url: SplitResult) -> tuple[str | None, int | None]:
    return url.hostname, None if (url.scheme, url.port) in (("http", 80), ("https", 443)) else url.port


def _shared_length(index: SplitResult, url: SplitResult) -> int:
    return len(posixpath.commonpath([index.path or "/", url.path or "/"]))
