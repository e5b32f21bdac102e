"""Reads pip's own index and certificate settings, from the files and variables that pip reads."""

import math
import os
import sys
from pathlib import Path

import msgspec

from wheellock.core.errors import UsageError
from wheellock.core.secrets import remember_credentials
from wheellock.core.text import read_text


class PipSettings(msgspec.Struct, frozen=True):
    """
    What this machine tells pip about indexes and connections. ``index_url`` is None where pip would use its default.

    ``authorities`` are the certificate bundles that its `cert` and the variables of requests and curl name.
    """

    index_url: str | None = None
    extra_index_urls: tuple[str, ...] = ()
    find_links: tuple[str, ...] = ()
    no_index: bool = False
    trusted_hosts: tuple[str, ...] = ()
    client_cert: str | None = None
    proxy: str | None = None
    retries: int | None = None
    timeout: int | None = None
    authorities: tuple[str, ...] = ()
    no_proxy_env: bool = False


def read_pip_settings() -> PipSettings:
    values = _file_values() | _environment_values()
    named = (values.get("cert"), os.environ.get("REQUESTS_CA_BUNDLE"), os.environ.get("CURL_CA_BUNDLE"))
    authorities = tuple(os.path.expanduser(path) for path in named if path)
    settings = PipSettings(
        index_url=values.get("index-url"),
        extra_index_urls=tuple(values.get("extra-index-url", "").split()),
        find_links=tuple(values.get("find-links", "").split()),
        no_index=_is_on(values, "no-index"),
        trusted_hosts=tuple(values.get("trusted-host", "").split()),
        authorities=authorities,
        no_proxy_env=_is_on(values, "no-proxy-env"),
        client_cert=os.path.expanduser(values.get("client-cert", "")) or None,
        proxy=values.get("proxy"),
        retries=_whole_number(values, "retries"),
        timeout=_whole_number(values, "timeout"),
    )
    for url in filter(None, (settings.index_url, settings.proxy, *settings.extra_index_urls, *settings.find_links)):
        remember_credentials(url)
    return settings


def _is_on(values: dict[str, str], key: str) -> bool:
    return values.get(key, "").lower() in ("1", "y", "yes", "t", "true", "on")


def _whole_number(values: dict[str, str], key: str) -> int | None:
    try:
        return max(0, math.ceil(float(values[key]))) if key in values else None
    except (ValueError, OverflowError):
        message = f"pip's {key} setting is {values[key]!r}, which is not a number"
        raise UsageError("pip-settings", message, fix=f"Correct it in PIP_{key.upper()} or in pip's files.") from None


def _environment_values() -> dict[str, str]:
    variables = os.environ.items()
    return {_key(name.removeprefix("PIP_")): value for name, value in variables if name.startswith("PIP_") and value}


def _file_values() -> dict[str, str]:
    if not (paths := list(filter(os.path.isfile, _files()))):
        return {}
    import configparser

    parser = configparser.RawConfigParser(strict=False)
    for path in paths:
        try:
            parser.read_string(read_text(path).text, str(path))
        except configparser.Error:
            # The parser's own message quotes the line, which may hold a password.
            raise UsageError("pip-settings", "not a valid pip settings file", path, fix="Correct its syntax.") from None
    sections = [parser[name] for name in ("global", "install") if name in parser]
    return {_key(name): value for section in sections for name, value in section.items() if value}


def _files() -> list[Path]:
    """Weakest first."""
    chosen = os.environ.get("PIP_CONFIG_FILE")
    if chosen == os.devnull:
        return []
    from platformdirs import PlatformDirs

    folders = PlatformDirs("pip", appauthor=False, roaming=True, multipath=True)
    home = Path(os.path.expanduser("~"))
    site = folders.site_config_dir.split(os.pathsep)
    if sys.platform == "win32":
        name, user = "pip.ini", [home / "pip", folders.user_config_path]
    else:
        name, user = "pip.conf", [home / ".pip", home / ".config/pip", folders.user_config_path]
        site.append("/etc")
    if chosen and os.path.exists(chosen):
        user = []
    environment = os.environ.get("VIRTUAL_ENV", sys.prefix)
    files = [folder / name for folder in (*map(Path, site), *user, Path(environment))]
    return [*files, Path(chosen)] if chosen else files


def _key(name: str) -> str:
    return name.lower().replace("_", "-").removeprefix("--").replace("default-timeout", "timeout")
