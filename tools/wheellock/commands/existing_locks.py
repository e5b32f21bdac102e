"""The start of the commands that read a project's locks."""

from wheellock.core.errors import UsageError
from wheellock.locks.files import LockFile
from wheellock.project.discovery.first_lock import no_family_error
from wheellock.project.project import Project


def locks_to_read(project: Project) -> list[LockFile]:
    """With no lock there is no answer, least of all a clean one."""
    if files := project.existing_locks():
        return files
    from wheellock.project.discovery.uv_project import uv_lock

    if not project.families and (lock := uv_lock(project.root)):
        return [lock]
    raise no_locks_error(project)


def no_locks_error(project: Project) -> UsageError:
    if project.families:
        fix = "Run `wheellock lock` first, or name the locks under [[lock]] in the settings."
        return UsageError("no-locks", "no lock was found", fix=fix)
    # A bare `lock` would fail, and it has the better advice.
    obstacle = no_family_error(project.root, project.files, project.locks_left_alone).finding
    return UsageError("no-locks", obstacle.message, obstacle.path, fix=obstacle.fix)
