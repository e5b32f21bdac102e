"""The new file name of a wheel, and the new names of the folders that are named after it."""

from collections.abc import Callable

from msgspec.structs import replace
from packaging.utils import canonicalize_name

from wheellock.core.errors import InputError
from wheellock.wheels.model.distinfo import dist_info
from wheellock.wheels.model.filename import WheelName
from wheellock.wheels.model.scan import Scan
from wheellock.wheels.rename.options import RenameOptions


def new_identity(name: WheelName, options: RenameOptions) -> WheelName:
    project = canonicalize_name(options.name).replace("-", "_") if options.name else name.project
    return replace(name, project=project, version=str(options.version or name.version))


def mover(scan: Scan, name: WheelName) -> Callable[[str], str]:
    """Maps each member's name to its new one. Bundled libraries keep their folder, since binaries point at it."""
    if (name.project, name.version) == (scan.name.project, scan.name.version):
        return lambda member: member
    stems = (dist_info(scan).removesuffix(".dist-info"), f"{scan.name.project}-{scan.name.version}")
    folders = {old + kind: f"{name.project}-{name.version}{kind}" for old in stems for kind in (".dist-info", ".data")}

    def moved(member: str) -> str:
        folder, slash, rest = member.partition("/")
        return folders.get(folder, folder) + slash + rest

    if len(set(map(moved, scan.members))) < len(scan.members):
        message = "two members would get one name, as the wheel has .data folders under several names"
        raise InputError("name-clash", message, scan.path, fix="Build the wheel again in a clean folder.")
    return moved
