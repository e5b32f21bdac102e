"""Where the dependencies of a wheel under test come from: the project's lock for its Python, and its indexes."""

from pathlib import Path

from msgspec.structs import replace

from wheellock.core.addresses import expand, is_local, local_path
from wheellock.core.platform import host_platform
from wheellock.core.python import Python
from wheellock.index.policy import IndexPolicy
from wheellock.locks.formats.model import Pin, is_pylock
from wheellock.locks.formats.reading import read_lock
from wheellock.project.project import Project
from wheellock.system.pip_settings import PipSettings
from wheellock.wheels.verify.live.install import Dependencies


def sources_for(project: Project, python: Python) -> Dependencies:
    """Families may disagree with each other, so only the first that has a lock for this Python and machine counts."""
    locks = project.existing_locks()
    here = host_platform().family
    file = next((lock for lock in locks if lock.target.python == python and lock.target.platform.family == here), None)
    if file is None:
        return Dependencies(_index(project.index_policy()))
    lock = read_lock(file.path)
    folder = file.path.parent if is_pylock(file.path) else project.root
    pins = {name: _requirement(pin, folder) for name, pin in lock.pins_for(file.target).items()}
    return Dependencies(_index(project.index_policy_of(file)), pins, file.path)


def _requirement(pin: Pin, folder: Path) -> str:
    """``folder`` is where the path of a local wheel starts from."""
    if pin.url:
        url = expand(pin.url)
        pin = replace(pin, url=(folder / local_path(url)).resolve().as_uri() if is_local(url) else url)
    marker = f" ; {pin.marker}" if pin.marker else ""
    return f"{pin}{marker}" + "".join(f" --hash=sha256:{digest}" for digest in sorted(pin.hashes))


def _index(sources: IndexPolicy) -> PipSettings:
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
