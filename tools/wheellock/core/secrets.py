"""The one place that knows what is secret: it masks text, and keeps credentials from other people's code."""

import re
from urllib.parse import quote, unquote

MASK = "****"
# A shorter value, such as a version or a flag, would mask ordinary words.
_SHORTEST_SECRET = 6
_SHORTEST_TOKEN = 12

_USER_INFO = re.compile(
    r"""(?ix)
    (?P<scheme> (?:https?|socks\w*|ftp|ssh|git):// )
    (?P<login>
        [^/\s"<>]+
      | [^/\s"<>:\[]+ : (?!\d+[/?\#]) [^\s"<>@]+    # A password with a bare / in it, which is no port.
    ) @
    """
)
_BARE_USER_INFO = re.compile(
    r"""(?x)
    (?P<scheme> (?<![^\s"'=`]) )                    # The scheme was forgotten.
    (?P<login> [\w.%${}-]+ : [^/\s"<>]+ ) @
    (?= [A-Za-z\d-]+ (?:\.[A-Za-z\d-]+)* (?::\d+)? / )
    """
)
SECRET_PARAMETER = re.compile(
    r"""(?ix)
    (?P<name> (?<=[?&]) [\w-]* (?:token|secret|password|key|signature|sig|auth|credential|jwt) = )
    (?!\$) (?P<value> [^&\#\s"'<>`)]+ )
    """
)
_PLACEHOLDER = re.compile(r"\$\{\w+\}|\$\w+|\*+")
_CREDENTIAL_VARIABLE = re.compile(
    r"""(?ix)
    (?=.* (?:token|passw|secret|auth|credential|basic|_key|apikey|_pass$|_pat$) )
    (?:.*_)? (?: \w*pypi\w* | pip | uv | index | twine | poetry | pdm | hatch | flit | devpi | feed | registry
               | artifact\w* | codeartifact | jfrog | nexus | cloudsmith | (?:gem)?fury | packagecloud | anaconda
    ) (?:_.*)?
    | ACTIONS_ID_TOKEN_REQUEST_TOKEN                # Trusted publishing trades it for an upload token.
    | VSS_NUGET_\w+
    """
)
# No program runs without these, whatever word a password happens to share with them.
_ESSENTIAL_VARIABLES = ("PATH", "HOME", "PWD", "USER", "SYSTEMROOT", "USERPROFILE")
_HEXADECIMAL = re.compile(r"(?i)[0-9a-f]{16}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}")
_WORD_OR_NUMBER = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_SYLLABLES = re.compile(r"(?i)(?=..)[^aeiouy\d]{0,3}(?:[aeiouy]++[^aeiouy]{0,5}+)+")

_secrets: set[str] = set()
_secret_variables: set[str] = set()


def remember_secret(value: str, *, variable: str | None = None) -> None:
    """Have this value masked wherever it turns up. ``variable`` is the one that it came from, if any."""
    if variable:
        _secret_variables.add(variable)
    if len(value) >= _SHORTEST_SECRET and not _PLACEHOLDER.fullmatch(value):
        _secrets.update((value, quote(value, safe=""), unquote(value)))


def remember_credentials(address: str) -> None:
    """Remember the password in an address of any kind, and the tokens in its query."""
    if found := _USER_INFO.search(address) or _BARE_USER_INFO.search(address):
        user, _, password = found["login"].partition(":")
        remember_secret(password or user)
        if may_be_token(user):  # Some services take the token as the user name, with a fixed password.
            remember_secret(user)
    for parameter in SECRET_PARAMETER.finditer(address):
        remember_secret(parameter["value"])


def known_secrets() -> list[str]:
    """Longest first, as one may hold another."""
    return sorted(_secrets.copy(), key=len, reverse=True)


def redact(text: str) -> str:
    """Call it before text is cut, wrapped or split: half of a secret cannot be recognized."""
    for secret in known_secrets():
        text = text.replace(secret, MASK)
    if "@" in text:
        text = _BARE_USER_INFO.sub(_mask_user_info, _USER_INFO.sub(_mask_user_info, text))
    return SECRET_PARAMETER.sub(rf"\g<name>{MASK}", text) if "?" in text else text


def is_credential(variable: str, value: str) -> bool:
    """Whether an environment variable holds, or by its name may hold, the credentials of an index."""
    if variable.upper() in _ESSENTIAL_VARIABLES or variable.lower().endswith("_proxy"):
        return False
    if variable in _secret_variables or _CREDENTIAL_VARIABLE.fullmatch(variable):
        return True
    has_login = any(_mask_user_info(found) != found[0] for found in _USER_INFO.finditer(value))
    return has_login or any(secret in value for secret in known_secrets())


def may_be_token(segment: str) -> bool:
    """Whether a part of an address looks random, and not like a name made of words and a number or two."""
    if len(segment) < _SHORTEST_TOKEN:
        return False
    return bool(_HEXADECIMAL.search(segment)) or any(map(_looks_random, re.findall(r"[A-Za-z\d]{10,}", segment)))


def _looks_random(run: str) -> bool:
    pieces = _WORD_OR_NUMBER.findall(run)
    numbers = [piece for piece in pieces if piece.isdigit()]
    gibberish = [piece for piece in pieces if not piece.isdigit() and not _SYLLABLES.fullmatch(piece)]
    is_choppy = len(pieces) >= 6 and len(run) / len(pieces) < 2.6
    is_unspeakable = len(gibberish) >= 3 or any(len(piece) >= 10 and piece.isupper() for piece in gibberish)
    mixes_in_numbers = len(numbers) >= 3 or (len(numbers) == 2 and sum(map(len, gibberish)) >= 5)
    return is_choppy or is_unspeakable or mixes_in_numbers


def _mask_user_info(match: re.Match[str]) -> str:
    user, colon, password = match["login"].partition(":")
    # A lone user name is how many indexes take a token, but over ssh it is just a name.
    is_ssh_user = not colon and match["scheme"].lower() == "ssh://"
    if is_ssh_user or _PLACEHOLDER.fullmatch(password or user):
        return match[0]
    return f"{match['scheme']}{MASK}@"
