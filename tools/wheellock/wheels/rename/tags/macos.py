"""Finds the libraries to bundle in a macOS wheel, and corrects a tag that is false with them in it."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from wheellock.wheels.model.problem import WheelProblem
from wheellock.wheels.platforms.audited import AuditedWheel
from wheellock.wheels.platforms.macos.audit import (
    ARCHITECTURES,
    MACOS_TAG,
    MacosAudit,
    as_in_tags,
    claim_of,
    macos_slices,
)
from wheellock.wheels.platforms.tolerated_libraries import with_tolerance
from wheellock.wheels.rename.bundling.macos.backend import MacosBackend
from wheellock.wheels.rename.bundling.macos.search import DylibFinder
from wheellock.wheels.rename.options import RenameOptions
from wheellock.wheels.rename.tags.decision import TagDecision, dropped_tags, left_after_bundling

_FIRST_WITH_ARM64 = (11, 0)


def decide_macos(wheel: AuditedWheel, audit: MacosAudit, options: RenameOptions, project: str) -> TagDecision:
    claimed = wheel.name.platforms
    if audit.earned_tag is None:
        causes = [cause for tag in claimed for cause in audit.causes(tag)]
        refusal = WheelProblem("tag-not-earned", None, "the binaries have no architecture in common")
        return TagDecision(claimed, None, [*causes, refusal])
    if audit.earned_tag == "any":
        return TagDecision(claimed, "any")

    # The wheel's own binaries settle the architectures. A library that lacks one is refused, and narrows no tag.
    unbundled = _true_tags(audit, claimed, audit.earned_tag, options)
    scan = replace(wheel.scan, name=replace(wheel.name, platforms=unbundled))
    audit = MacosAudit(scan, options.exclude)
    archs = {arch for tag in unbundled for arch in claim_of(tag)[1]}
    search = DylibFinder(scan, audit.binaries, archs, options)
    dependencies = search.dependencies
    faults = audit.missing_libraries()
    if not dependencies.libraries and all(fault.tolerable for fault in with_tolerance(wheel, faults)):
        # It loads as it is, so its links stay as they are.
        dependencies.links.clear()
    problems = list(left_after_bundling(wheel, faults, dependencies))

    bundled = MacosAudit(replace(scan, binaries={**audit.binaries, **dependencies.libraries}), options.exclude)
    platforms = _true_tags(bundled, unbundled, unbundled[0], options)
    if platforms != unbundled:
        problems += _past_deployment_target(bundled, unbundled, options)
    problems += [_dropped(tag, bundled) for tag in claimed if tag not in (*platforms, "any")]
    return TagDecision(platforms, bundled.earned_tag, problems, MacosBackend(wheel, audit.binaries, search, project))


def _true_tags(audit: MacosAudit, tags: Sequence[str], fallback: str, options: RenameOptions) -> tuple[str, ...]:
    """A true tag stays, however much more the binaries would allow: the project may have its reasons."""
    corrected = (_corrected(audit, *claim_of(tag)) if MACOS_TAG.fullmatch(tag) else tag for tag in tags)
    if found := [tag for tag in corrected if tag and tag != "any"]:
        return tuple(dict.fromkeys(found))
    version, archs = claim_of(fallback)
    return (_corrected(audit, max(version, as_in_tags(options.macos_target)), archs) or fallback,)


def _corrected(audit: MacosAudit, version: tuple[int, ...], archs: Sequence[str]) -> str | None:
    """The nearest true tag that installers know, and that promises no older macOS and no other architecture."""
    binaries = [macos_slices(macho) for macho in audit.binaries.values()]
    present = {arch for arch in archs if all(arch in slices for slices in binaries)}
    label = next((label for label, needed in ARCHITECTURES.items() if present.issuperset(needed)), None)
    if label is None:
        return None
    if label == "arm64":
        version = max(version, _FIRST_WITH_ARM64)
    needed = {as_in_tags(slices[arch].minimum_os) for slices in binaries for arch in present}
    versions = [version, *sorted(each for each in needed if each > version)]
    tags = (f"macosx_{major}_{minor}_{label}" for major, minor in versions)
    return next((tag for tag in tags if not audit.causes(tag)), None)


def _dropped(tag: str, audit: MacosAudit) -> WheelProblem:
    if causes := audit.causes(tag):
        return dropped_tags([tag], causes)
    return WheelProblem("tag-dropped", None, f"dropped {tag}, which matches no Mac", tolerable=True)


def _past_deployment_target(bundled: MacosAudit, tags: Sequence[str], options: RenameOptions) -> Iterator[WheelProblem]:
    """A build that names its oldest macOS has made a promise, which a library from this machine may not break."""
    if not options.macos_target:
        return
    for tag in filter(MACOS_TAG.fullmatch, tags):
        version, archs = claim_of(tag)
        major, minor = max(version, as_in_tags(options.macos_target))
        for cause in (cause for arch in archs for cause in bundled.causes(f"macosx_{major}_{minor}_{arch}")):
            fix = "Build that library with this MACOSX_DEPLOYMENT_TARGET, or raise the variable to what it needs."
            yield replace(cause, fix=fix)
