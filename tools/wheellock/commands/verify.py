"""``verify``: the checks of each file, with dependencies taken from the project's locks and indexes."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from wheellock.commands.verification import Verification
from wheellock.core.config.wheels import WheelSettings
from wheellock.core.errors import UsageError
from wheellock.core.progress import Progress
from wheellock.core.wording import did_you_mean, shown
from wheellock.project.project import Project
from wheellock.system.parallel import map_parallel
from wheellock.wheels.model.scan import Scan
from wheellock.wheels.verify.checks.table import static_codes
from wheellock.wheels.verify.results import VerifiedFile
from wheellock.wheels.verify.static import compare_with_wheels, verify_statically


def verify_files(
    project: Project,
    progress: Progress,
    sources: Sequence[Path | Scan],
    settings: WheelSettings,
    *,
    strict: bool = False,
    live: Callable[[VerifiedFile], bool] = lambda _: True,
    lock: Path | bool = True,
) -> Verification:
    """
    A wheel that is given as a scan is not read again. ``settings`` are the project's, with any flags applied, and have
    passed ``check_settings``. ``live`` chooses, once the static checks are done, the files to install and run.
    ``lock`` is the lock whose pins are tried too, True for the project's own, or False for none.
    """
    files = map_parallel(partial(verify_statically, settings=settings, progress=progress, strict=strict), sources)
    files = [compare_with_wheels(file, files, settings, strict=strict) for file in files]
    if chosen := list(filter(live, files)):
        from wheellock.commands.dependencies import LockedDependencies
        from wheellock.index.session import IndexSession
        from wheellock.wheels.verify.live.context import LiveContext
        from wheellock.wheels.verify.live.session import verify_live

        release = [file.contents for file in files if file.contents]
        with IndexSession(progress) as session:
            dependencies = LockedDependencies(project, session, lock, {each.project for each in release})
            context = LiveContext(dependencies, release, strict)
            tried = {file.path: file for file in verify_live(chosen, context, progress)}
        files = [tried.get(file.path, file) for file in files]
    return Verification(files, settings.waivers, strict)


def check_settings(settings: WheelSettings) -> None:
    """Refuse, before any work is done, a waiver of an unknown code and a suite that is not there."""
    for waiver in settings.waivers:
        # The live checks are slow to import, so their codes are asked for last.
        if waiver.code not in static_codes():
            _check_live_code(waiver.code)
    for suite in settings.bats:
        if not suite.exists():
            raise UsageError("settings", f"the bats suite {shown(suite)} does not exist", fix="Correct the path.")


def _check_live_code(code: str) -> None:
    from wheellock.wheels.verify.catalogue import all_rules

    codes = [row.code for row in all_rules()]
    if code not in codes:
        elsewhere = "docs/checks.md lists the codes. Give a code of the gate to `release check` or `release.ignore`."
        message = f"verify has no check with the code {code!r} to ignore"
        raise UsageError("settings", message, fix=" ".join(filter(None, (did_you_mean(code, codes), elsewhere))))
