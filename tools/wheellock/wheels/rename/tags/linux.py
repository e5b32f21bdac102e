"""Chooses a Linux wheel's tags and the libraries to bundle, by auditwheel's rules."""

import re
from collections.abc import Iterator, Mapping, Sequence

from wheellock.wheels.binaries.elf import Elf
from wheellock.wheels.model.problem import WheelProblem
from wheellock.wheels.platforms.audited import AuditedWheel
from wheellock.wheels.platforms.linux.audit import LinuxAudit
from wheellock.wheels.platforms.linux.policy import Policy, libc_of, linux_platform, policy_for
from wheellock.wheels.rename.bundling.backend import Dependencies, LibraryLink
from wheellock.wheels.rename.bundling.linux import LinuxBackend
from wheellock.wheels.rename.options import RenameOptions
from wheellock.wheels.rename.tags.decision import TagDecision, dropped_tags
from wheellock.wheels.verify.checks.platform import alignment


def decide_linux(wheel: AuditedWheel, options: RenameOptions, project: str) -> TagDecision:
    claimed, requested = wheel.name.platforms, _requested(wheel, options)
    audit = LinuxAudit(wheel.scan, options.exclude, bundling=True, wanted=requested, lib_dirs=options.lib_dirs)
    if refusals := [*alignment.errors(wheel), *_in_purelib(audit), *_wrong_platform(claimed, audit, requested)]:
        return TagDecision(claimed, audit.earned_tag, refusals)
    if not audit.binaries:
        return TagDecision(claimed, "any")
    if not audit.candidates:
        message = f"there is no tag for {audit.libc} on {audit.arch}"
        return TagDecision(claimed, audit.earned_tag, [WheelProblem("tag-not-earned", None, message)])
    best = _best_policy(audit, requested)
    policy = requested or best or audit.candidates[-1]
    if causes := list(audit.obstacles(policy)):
        return TagDecision(claimed, audit.earned_tag, [*causes, _refusal(audit, policy)])
    first = policy if options.only_plat or best is None else min(best, policy, key=lambda each: each.level)
    resolution = audit.resolution(first)
    links = [LibraryLink(need.file, need.library, need.source) for need in resolution.needs]
    dependencies = Dependencies(links, {**resolution.outside}, resolution.excluded)
    backend = LinuxBackend(dependencies, audit.binaries, project, strip=options.strip)
    platforms = _new_tags(claimed, audit, first, requested)
    warnings = list(_executable_stacks({**audit.binaries, **resolution.outside}))
    if dropped := [tag for tag in claimed if tag not in platforms and policy_for(tag)]:
        warnings.append(dropped_tags(dropped, audit.causes(dropped[0])))
    return TagDecision(platforms, (best or first).tag, warnings, backend)


def _requested(wheel: AuditedWheel, options: RenameOptions) -> Policy | None:
    """The one for this wheel's architecture and libc. Where none is, the nearest, for which it will be refused."""
    if len(options.policies) < 2:
        return next(iter(options.policies), None)
    audit = LinuxAudit(wheel.scan, options.exclude)
    return max(options.policies, key=lambda policy: (policy.arch == audit.arch, policy.libc == audit.libc))


def _new_tags(claimed: tuple[str, ...], audit: LinuxAudit, first: Policy, requested: Policy | None) -> tuple[str, ...]:
    """``first`` is the most portable of the new tags, and so decides what is bundled. True old tags stay."""
    kept = {tag: held for tag in claimed if (held := policy_for(tag)) and _stays_true(audit, held, first)}
    tags = set(kept)
    says_as_much = any(held.libc == first.libc and held.level <= first.level for held in kept.values())
    if requested or not says_as_much:
        tags |= {*first.tags, *(requested or first).tags}
    return claimed if tags == set(claimed) else tuple(sorted(tags))


def _best_policy(audit: LinuxAudit, requested: Policy | None) -> Policy | None:
    """The most portable of those that need no more bundled than the requested one, or else than the laxest."""
    most = len(audit.resolution(requested or audit.candidates[-1]).needs)
    frugal = (policy for policy in audit.candidates if len(audit.resolution(policy).needs) <= most)
    return next(filter(audit.meets, frugal), None)


def _stays_true(audit: LinuxAudit, held: Policy, chosen: Policy) -> bool:
    return audit.meets(held) and set(audit.resolution(held).needs) <= set(audit.resolution(chosen).needs)


def _in_purelib(audit: LinuxAudit) -> Iterator[WheelProblem]:
    for name in audit.binaries:
        if re.match(r"[^/]+\.data/purelib/", name):
            fix = "Have the build put it in platlib; with setuptools, declare ext_modules."
            yield WheelProblem("binary-in-purelib", name, f"{name} is a binary, and purelib is for pure Python", fix)


def _wrong_platform(claimed: Sequence[str], audit: LinuxAudit, requested: Policy | None) -> Iterator[WheelProblem]:
    """Another architecture or libc than was meant is a mistake in the build, which a new tag would only hide."""
    meant = {tag: platform for tag in claimed if (platform := linux_platform(tag))}
    if meant and not any(each.arch == audit.arch and libc_of(each) in (audit.libc, None) for each in meant.values()):
        yield from audit.causes(next(iter(meant)))
    elif audit.binaries and requested and (requested.arch, requested.libc) != (audit.arch, audit.libc):
        message = f"{requested.tag} was asked for, but the binaries are for {audit.libc} and earn {audit.earned_tag}"
        yield WheelProblem(
            "wrong-platform", None, message, "Give --plat a tag for that libc and architecture, or auto."
        )


def _refusal(audit: LinuxAudit, policy: Policy) -> WheelProblem:
    if audit.earned:
        message = f"the wheel cannot have {policy.tag}; the most portable tag that it can have is {audit.earned_tag}"
        return WheelProblem("tag-not-earned", None, message, f"Fix the causes, or use --plat {audit.earned_tag}.")
    return WheelProblem("tag-not-earned", None, f"as it is, the wheel can have no better tag than {audit.earned_tag}")


def _executable_stacks(elves: Mapping[str, Elf]) -> Iterator[WheelProblem]:
    for name, elf in elves.items():
        if elf.executable_stack and elf.kind == "library":
            message = f"{name} asks for an executable stack, so glibc 2.41 and later will not load it"
            yield WheelProblem("executable-stack", name, message, "Link it with -Wl,-z,noexecstack.", tolerable=True)
