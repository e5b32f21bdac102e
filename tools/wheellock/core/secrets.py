"""The one place that knows what is secret: it masks text, and keeps credentials from other people's code."""

import re
from itertools import pairwise
from urllib.parse import quote, unquote

MASK = "****"
# A shorter value, such as a version or a flag, would mask ordinary words.
_SHORTEST_SECRET = 6

_USER_INFO = re.compile(
    r"""(?ix)
    (?P<scheme> (?:https?|socks\w*|ftp|ssh|git):// )
    (?P<login>
        [^/\s"<>]+
      | [^/\s"<>:\[]+ : (?!\d+[/?\#]) [^\s"<>@]{1,4096}+    # A password with a bare / in it, which is no port.
    ) @
    """
)
_BARE_USER_INFO = re.compile(
    r"""(?x)
    (?P<scheme> (?<![^\s"'=`/\\]) )                 # The scheme was forgotten.
    (?P<login> [\w.%${}-]+ : [^/\s"<>]{1,4096} ) @
    (?! sha\d+: )                                   # An image's digest, as in python:3.12@sha256:0123.
    (?= [A-Za-z\d-]+ (?:\.[A-Za-z\d-]+)* (?::\d+)? [/\\] | [A-Za-z][\w-]* (?:\.[A-Za-z][\w-]*){2} )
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
# For each letter, those that commonly follow it in words.
_FOLLOWERS = """
    a:bcdfgiklmnprstuvwxyz b:aeijlorsuy c:acehiklmorstu d:adeiklorstu e:abcdefgiklmnopqrstvwxy f:aefilorstu g:aehilnorsu
    h:aeiortu i:abcdefglmnoprstvxz j:aeo k:aeis l:acdeilopstuy m:abdeilmopsu n:acdefgiklnopstuv o:abcdfgiklmnoprstuvw
    p:adeiloprstuy q:u r:acdefgiklmnoprstuy s:acdeghiklmopstuy t:acdefhilmnoprstuwy u:abcdefgilmnprst v:aeio
    w:aehinors x:ceipt y:inpst z:aeu
"""
_COMMON_PAIRS = {row[0] + follower for row in _FOLLOWERS.split() for follower in row[2:]}
# About two in three pairs of random characters are odd, and seldom more than one in four of a name's.
_ODD_SHARE = 0.4
_FEWEST_ODD_PAIRS = 7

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
    text = redact_logins(text)
    return SECRET_PARAMETER.sub(rf"\g<name>{MASK}", text) if "?" in text else text


def redact_logins(text: str) -> str:
    """For a diff, which must still apply: a query is masked only if its value is known, so a badge's is not."""
    for secret in known_secrets():
        text = text.replace(secret, MASK)
    return _BARE_USER_INFO.sub(_mask_user_info, _USER_INFO.sub(_mask_user_info, text)) if "@" in text else text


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
    if _HEXADECIMAL.search(segment):
        return True
    pairs = [pair for run in re.findall(r"[A-Za-z0-9]+", segment) for pair in pairwise(run)]
    odd = sum(_is_odd(*pair) for pair in pairs)
    return odd >= max(_FEWEST_ODD_PAIRS, _ODD_SHARE * len(pairs))


def _is_odd(first: str, second: str) -> bool:
    if first.isdigit() or second.isdigit():
        return first.isdigit() != second.isdigit()
    starts_a_word = first.islower() and second.isupper()
    return starts_a_word or (first + second).lower() not in _COMMON_PAIRS


def _mask_user_info(match: re.Match[str]) -> str:
    user, colon, password = match["login"].partition(":")
    # A lone user name is how many indexes take a token, but over ssh it is just a name.
    is_ssh_user = not colon and match["scheme"].lower() == "ssh://"
    if is_ssh_user or _PLACEHOLDER.fullmatch(password or user):
        return match[0]
    return f"{match['scheme']}{MASK}@"
