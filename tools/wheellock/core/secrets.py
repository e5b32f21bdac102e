"""Keeps credentials out of everything that wheellock prints."""

import re
from urllib.parse import quote

MASK = "****"
# A shorter value, such as a version or a flag, would mask ordinary words.
_SHORTEST_SECRET = 6
_USER_INFO = re.compile(r"(?i)(https?://)([^/\s\"<>]+)@")
_PLACEHOLDER = re.compile(r"\$\{\w+\}|\$\w+|\*+")
_known: set[str] = set()


def remember_secret(value: str) -> None:
    """Have ``redact`` mask this value wherever it turns up, such as in the output of a child process."""
    if len(value) >= _SHORTEST_SECRET:
        _known.update((value, quote(value, safe="")))


def redact(text: str) -> str:
    for secret in sorted(_known, key=len, reverse=True):
        text = text.replace(secret, MASK)
    return _USER_INFO.sub(_mask_user_info, text) if "@" in text else text


def _mask_user_info(match: re.Match[str]) -> str:
    user, colon, password = match[2].partition(":")
    # A lone user name is how many indexes take a token.
    secret = password if colon else user
    return match[0] if _PLACEHOLDER.fullmatch(secret) else f"{match[1]}{MASK}@"
