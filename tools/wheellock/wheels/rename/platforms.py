"""Sends each wheel to the rules of its operating system."""

from collections.abc import Iterable
from itertools import chain

from wheellock.core.wording import listing
from wheellock.wheels.contents import Wheel
from wheellock.wheels.model.cause import Cause
from wheellock.wheels.platforms.audits import system_of
from wheellock.wheels.platforms.linux.policy import linux_platform
from wheellock.wheels.platforms.macos.audit import MacosAudit
from wheellock.wheels.platforms.tolerated_libraries import with_excuses
from wheellock.wheels.platforms.windows.audit import WindowsAudit
from wheellock.wheels.rename.decision import Decision, dropped_tags
from wheellock.wheels.rename.linux import decide_linux
from wheellock.wheels.rename.options import RenameOptions
from wheellock.wheels.verify.checks.platform import damaged_binaries, wrong_system


def decide(wheel: Wheel, options: RenameOptions) -> Decision:
    claimed = wheel.name.platforms
    if claimed == ("any",):
        # auditwheel takes any ELF file as a reason to retag. Elsewhere a helper may be one that only some systems use.
        if not (wheel.system == "Linux" or (wheel.system and wheel.extensions)):
            return Decision(claimed, "any")
    elif not any(linux_platform(tag) or system_of(tag) in ("macOS", "Windows") for tag in claimed):
        message = f"there are no rules for {listing(claimed)}, so the tag was kept and not checked"
        return Decision(claimed, None, [Cause("tag-not-checked", None, message, tolerable=True)])
    elif refusals := wrong_system.errors(wheel):
        return Decision(claimed, None, refusals)
    if refusals := damaged_binaries.errors(wheel):
        return Decision(claimed, None, refusals)
    match wheel.audit:
        case None:
            return Decision(claimed, "any", list(_no_binaries(claimed)))
        case MacosAudit() as audit:
            return _decide_macos(wheel, audit)
        case WindowsAudit() as audit:
            return _decide_windows(wheel, audit)
    return decide_linux(wheel, options)


def _no_binaries(claimed: tuple[str, ...]) -> Iterable[Cause]:
    """A portable tag would let a build that lost its extensions be published; PyPI refuses the plain one."""
    if plain := [tag for tag in claimed if tag.startswith("linux_")]:
        message = f"the wheel holds no Linux binary, so it keeps the tag {plain[0]}, which PyPI refuses"
        fix = "Check that its extensions were built. If it is pure Python, build it with the tag any."
        yield Cause("no-binaries", None, message, fix, tolerable=True)


def _decide_macos(wheel: Wheel, audit: MacosAudit) -> Decision:
    claimed, earned = wheel.name.platforms, audit.earned_tag
    false = {tag: causes for tag in claimed if (causes := audit.causes(tag))}
    libraries = list(with_excuses(wheel, audit.missing_libraries()))
    if earned is None:
        refusal = Cause("tag-not-earned", None, "the binaries have no architecture in common")
        return Decision(claimed, None, [*libraries, *chain(*false.values()), refusal])
    if earned == "any":
        return Decision(claimed, earned)
    platforms = tuple(tag for tag in claimed if tag not in false) if earned in claimed else (earned,)
    return Decision(platforms, earned, [*libraries, *(dropped_tags([tag], causes) for tag, causes in false.items())])


def _decide_windows(wheel: Wheel, audit: WindowsAudit) -> Decision:
    claimed = wheel.name.platforms
    platforms = (audit.earned_tag or "win_amd64",) if claimed == ("any",) else claimed
    return Decision(platforms, audit.earned_tag, list(with_excuses(wheel, audit.faults(platforms))))
