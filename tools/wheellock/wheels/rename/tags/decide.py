"""The entry point of this package: sends each wheel to the rules of its operating system."""

from collections.abc import Iterator

from msgspec.structs import replace

from wheellock.core.wording import listing
from wheellock.wheels.model.problem import WheelProblem
from wheellock.wheels.platforms.audited import AuditedWheel
from wheellock.wheels.platforms.audits import system_of
from wheellock.wheels.platforms.linux.policy import linux_platform
from wheellock.wheels.platforms.macos.audit import MacosAudit
from wheellock.wheels.platforms.windows.audit import WindowsAudit
from wheellock.wheels.rename.options import RenameOptions
from wheellock.wheels.rename.tags.decision import TagDecision
from wheellock.wheels.verify.checks.platform import alignment, damaged_binaries, false_claims, signatures, wrong_system


def decide(wheel: AuditedWheel, options: RenameOptions, project: str) -> TagDecision:
    """``project`` is the name that the result will have, after which the folder of copies is named."""
    claimed = wheel.name.platforms
    if claimed == ("any",):
        # auditwheel takes any ELF file as a reason to retag. Elsewhere a helper may be one that only some systems use.
        has_own_extension = bool(wheel.system and wheel.extensions)
        if wheel.system != "Linux" and not has_own_extension:
            return TagDecision(claimed, "any")
    elif not any(linux_platform(tag) or system_of(tag) in ("macOS", "Windows") for tag in claimed):
        message = f"there are no rules for {listing(claimed)}, so the tag was kept and not checked"
        return TagDecision(claimed, None, [WheelProblem("tag-not-checked", None, message, tolerable=True)])
    elif refusals := wrong_system.errors(wheel):
        return TagDecision(claimed, None, refusals)
    if refusals := damaged_binaries.errors(wheel):
        return TagDecision(claimed, None, refusals)
    match wheel.audit:
        case None:
            return TagDecision(claimed, "any", list(_no_binaries(claimed)))
        case MacosAudit() as audit:
            from wheellock.wheels.rename.tags.macos import decide_macos

            return decide_macos(wheel, audit, options, project)
        case WindowsAudit() as audit:
            from wheellock.wheels.rename.tags.windows import decide_windows

            return decide_windows(wheel, audit, options, project)
    from wheellock.wheels.rename.tags.linux import decide_linux

    return decide_linux(wheel, options, project)


def faults_once_edited(result: AuditedWheel, decision: TagDecision) -> list[WheelProblem]:
    """The second audit, of the bytes that were really written. It finds nothing unless an edit has gone wrong."""
    warned_of = {problem.library.lower() for problem in decision.problems if problem.library}
    faults = [*alignment.errors(result), *signatures.errors(result), *false_claims(result)]
    new = [fault for fault in faults if not fault.tolerable and (fault.library or "").lower() not in warned_of]
    return [replace(fault, message=f"once edited, {fault.message}") for fault in new]


def _no_binaries(claimed: tuple[str, ...]) -> Iterator[WheelProblem]:
    """A portable tag would let a build that lost its extensions be published; PyPI refuses the plain one."""
    if plain := [tag for tag in claimed if tag.startswith("linux_")]:
        message = f"the wheel holds no Linux binary, so it keeps the tag {plain[0]}, which PyPI refuses"
        fix = "Check that its extensions were built. If it is pure Python, build it with the tag any."
        yield WheelProblem("no-binaries", None, message, fix, tolerable=True)
