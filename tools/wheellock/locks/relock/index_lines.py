"""The lines of a lock that tell an installer about indexes and formats."""

from pathlib import Path

from wheellock.core.addresses import is_path, local_path
from wheellock.core.config import Config
from wheellock.core.paths import relative
from wheellock.index.lock_lines import LockAddresses
from wheellock.locks.inputs.model import ALL, Inputs


def index_lines(config: Config, inputs: Inputs, lock: Path, addresses: LockAddresses) -> tuple[str, ...]:
    """What the project itself says, in pip-compile's order. Flags and the machine's settings are left out."""

    def address(location: str, folder: Path) -> str:
        if not is_path(location):
            return addresses.index(location)
        path = config.root / local_path(location)
        # A folder outside the project is no nearer by a relative path.
        spelled = relative(path, folder) if config.root.parent in path.parents else path.as_posix()
        return f'"{spelled}"' if " " in spelled else spelled

    index = config.settings.index
    main = inputs.index_url or index.url
    tied = (*(tie.url for tie in inputs.ties), *index.packages.values())
    extras = [each for each in (*inputs.extra_index_urls, *index.extra_urls, *tied) if each != main]
    formats = [("--no-binary", inputs.no_binary), ("--only-binary", inputs.only_binary)]
    lines = []
    if inputs.no_index:
        lines.append("--no-index")
    if main:
        lines.append(f"--index-url {address(main, config.root)}")
    lines += [f"--extra-index-url {address(each, config.root)}" for each in extras]
    # pip looks for a folder of links beside the file that names it.
    lines += [f"--find-links {address(each, lock.parent)}" for each in inputs.find_links]
    lines += [f"--trusted-host {each}" for each in inputs.trusted_hosts]
    lines += [f"{flag} {ALL}" for flag, names in formats if ALL in names]
    lines += [f"{flag} {name}" for flag, names in formats for name in sorted(names - {ALL})]
    return tuple(dict.fromkeys(lines))
