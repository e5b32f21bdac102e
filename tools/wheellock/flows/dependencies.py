"""Where the dependencies of a wheel under test come from: the project's lock for its Python, and its indexes."""

from pathlib import Path

from msgspec.structs import replace

from wheellock.core.config import Config
from wheellock.core.config.locks import IndexSettings, LockFamily
from wheellock.core.platform import host_platform
from wheellock.core.python import Python
from wheellock.locks.formats.model import Lock, Pin, is_pylock
from wheellock.locks.formats.reading import read_lock
from wheellock.locks.index.sources import choose_sources
from wheellock.locks.inputs.model import Inputs
from wheellock.locks.inputs.reading import read_inputs
from wheellock.locks.layout import LockFile, existing_locks, lock_families
from wheellock.locks.options import LockOptions
from wheellock.locks.urls import expand, is_local, local_path
from wheellock.system.pip_settings import PipSettings, read_pip_settings
from wheellock.wheels.live.install import Sources


def sources_for(config: Config, python: Python) -> Sources:
    """Families may disagree with each other, so only the first that has a lock for this Python and machine counts."""
    locks = (lock for family in lock_families(config) for lock in existing_locks(config, family))
    here = host_platform().family
    file = next((lock for lock in locks if lock.target.python == python and lock.target.platform.family == here), None)
    if file is None:
        return Sources(_index(config, Inputs()))
    lock = read_lock(file.path)
    folder = file.path.parent if is_pylock(file.path) else config.root
    pins = {name: _requirement(pin, folder) for name, pin in lock.pins.items()}
    return Sources(_index(config, _inputs(config, file, lock)), pins, file.path)


def _requirement(pin: Pin, folder: Path) -> str:
    """``folder`` is where the path of a local wheel starts from."""
    if pin.url:
        url = expand(pin.url)
        pin = replace(pin, url=(folder / local_path(url)).resolve().as_uri() if is_local(url) else url)
    marker = f" ; {pin.marker}" if pin.marker else ""
    return f"{pin}{marker}" + "".join(f" --hash=sha256:{digest}" for digest in sorted(pin.hashes))


def _inputs(config: Config, file: LockFile, lock: Lock) -> Inputs:
    """For their index lines. The lock has those too, but without passwords."""
    if (lock.options or is_pylock(file.path)) and all((config.root / name).exists() for name in file.family.sources):
        return read_inputs(config.root, file.filled_family)
    return read_inputs(config.root, LockFamily(str(file.path))) if lock.options else Inputs()


def _index(config: Config, inputs: Inputs) -> PipSettings:
    if inputs == Inputs() and config.settings.index == IndexSettings():
        return read_pip_settings()
    sources = choose_sources(config, inputs, LockOptions())
    urls = [source.url for source in sources.indexes]
    # uv's pip interface cannot tie a package to an index, but the package's page there is a list of links.
    pages = [f"{source.url}/{name}/" for name, source in sources.overrides.items()]
    return replace(
        sources.connection,
        index_url=urls[-1] if urls else None,
        extra_index_urls=tuple(urls[:-1]),
        find_links=(*pages, *(source.url for source in sources.links)),
        no_index=not urls,
    )
