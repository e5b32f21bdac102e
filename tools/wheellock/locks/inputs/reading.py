"""The entry point of this package: reads a family's inputs. Nothing is downloaded, and nobody's code is run."""

from pathlib import Path

from wheellock.core.addresses import is_remote
from wheellock.core.config.locks import LockFamily
from wheellock.core.errors import UsageError
from wheellock.core.paths import normal
from wheellock.core.plan import Plan
from wheellock.locks.inputs.entries import BUILD_FILES, PROJECT_FILES
from wheellock.locks.inputs.model import Conventions, Inputs, RemoteFile, Role, Tool
from wheellock.locks.inputs.reader import InputReader


def read_inputs(
    root: Path,
    family: LockFamily,
    overlay: Plan | None = None,
    *,
    tool: Tool = "wheellock",
    folder: Path | None = None,
    uv_sources: bool = True,
    lock_text: str = "",
    bazel_rule: str | None = None,
) -> Inputs:
    """
    ``overlay`` holds edits that are not on the disk yet. ``family`` must have no placeholders in its constraints.

    ``tool`` is the one that wrote ``lock_text``, and ``folder`` is where it ran, if not in ``root``.
    ``bazel_rule`` is the rule that lists the requirements, where a source is a BUILD file.
    """
    conventions = Conventions(root, folder or root, tool, uv_sources, lock_text)
    reader = InputReader(Inputs(conventions=conventions), overlay or Plan())
    projects = [normal(root / name) for name in family.sources if _is_project(name)]
    if (family.extras or family.all_extras) and not projects:
        message = "extras need a pyproject.toml, setup.cfg or setup.py as the source"
        raise UsageError("usage", message, fix="Run `wheellock lock pyproject.toml`.")

    def read_file(name: str, role: Role) -> None:
        if is_remote(name):
            reader.postpone(RemoteFile(name, role))
        else:
            reader.read_file(normal(root / name), role)

    for name in family.sources:
        if _is_project(name):
            extras = None if family.all_extras else reader.extras_of(normal(root / name), family.extras, projects)
            reader.read_project(normal(root / name), extras)
        elif Path(name).name in BUILD_FILES:
            reader.read_bazel_rule(normal(root / name), bazel_rule)
        else:
            read_file(name, "-r")
    for group in family.groups:
        # As for pip and uv, FILE:GROUP takes the group from another pyproject.toml.
        file, _, name = group.rpartition(":")
        default = projects[0] if projects else conventions.folder / "pyproject.toml"
        reader.read_group(normal(root / file) if file else default, name)
    files: dict[Role, tuple[str, ...]] = {
        "-c": family.constraints,
        "--override": family.overrides,
        "--build-constraint": family.build_constraints,
    }
    for role, names in files.items():
        for name in names:
            read_file(name, role)
    reader.read_settings()
    return reader.inputs


def _is_project(name: str) -> bool:
    return name.endswith(".toml") or Path(name).name in PROJECT_FILES
