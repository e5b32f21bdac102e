"""What a user should know about a pin that resolved. Each check is a row of ``PIN_CHECKS``."""

from collections.abc import Callable, Iterator

import msgspec

from wheellock.core.findings import Finding, error, note, warning
from wheellock.core.requirements import plain
from wheellock.core.wording import did_you_mean, listing
from wheellock.index.files import Listing, allows
from wheellock.locks.formats.model import Pin
from wheellock.locks.resolve.graph import Node, satisfies
from wheellock.locks.resolve.offer import Offer
from wheellock.locks.resolve.patches import needs_later_patch
from wheellock.locks.resolve.releases import Release, early_extras, split_marker
from wheellock.locks.resolve.request import Request


class Subject(msgspec.Struct, frozen=True):
    """``held`` is the old pin, unless the user asked to move it. ``upgraded``: they asked for this one by name."""

    request: Request
    offer: Offer
    node: Node
    held: Pin | None
    upgraded: bool

    @property
    def release(self) -> Release:
        return self.node.release

    @property
    def project(self) -> Listing:
        return self.offer.project(self.release.name)

    def __str__(self) -> str:
        return f"{self.release.name} {self.release.version}"


def _vanished(pin: Subject) -> Iterator[Finding]:
    old = pin.held and pin.held.version
    if pin.held and old and old not in pin.project.releases and pin.node.allows(old) and pin.project.source:
        message = f"{pin.held} is pinned, but {pin.project.source} does not have it; the lock would get {pin}"
        fix = f"Check that this is the right index. If so, run `wheellock lock -P {pin.held.name}`."
        yield error("pin-vanished", message, pin.request.path, pin.held.line, fix)


def _yanked(pin: Subject) -> Iterator[Finding]:
    if reason := pin.release.file.yanked:
        message = f"{pin} is yanked" + (f": {reason}" if isinstance(reason, str) else "")
        fix = f"Move off it with `wheellock lock -P {pin.release.name}`, after loosening any line that pins it."
        yield warning("yanked", message, fix=fix)


def _from_source(pin: Subject) -> Iterator[Finding]:
    release = pin.release
    if (
        release.file.is_wheel
        or release.name in pin.offer.direct
        or pin.request.inputs.forbids(release.name, wheel=True)
    ):
        return
    if any(file.is_wheel for file in pin.project.releases[release.version]):
        message = f"{pin} has wheels, but none for {pin.request.target}, where it would be built from its sdist"
        fix = f"Choose a version that has one, or add `--only-binary {release.name}` to the input."
        yield warning("no-wheel", message, fix=fix)
    else:
        yield note("sdist-only", f"{pin} has no wheels, so it will be built from its sdist")


def _collision(pin: Subject) -> Iterator[Finding]:
    name, version = pin.release.name, pin.release.version
    ours = {file.filename: file.sha256 for file in pin.project.releases[version]}
    for other in pin.project.shadowed:
        theirs = other.releases.get(version, ())
        differing = any(file.sha256 and ours.get(file.filename) not in (None, file.sha256) for file in theirs)
        rival = f"different bytes for {version}" if differing else f"versions up to {max(other.releases)}"
        message = f"{name} comes from {pin.project.source}, but {other.source} has that name too, with {rival}"
        yield warning("index-collision", message, fix="Settle it in the settings, under [index.packages].")


def _local_versions(pin: Subject) -> Iterator[Finding]:
    version = pin.release.version
    if any("+" in str(each.requirement.specifier) or each.requirement.url for each in pin.node.demands):
        return
    local = [each for each in pin.project.releases if each.local and each.public == version.public]
    if variants := sorted(each for each in local if pin.offer.file(pin.release.name, each)):
        taken = "a local version" if version.local else "which an installer may take a local version for"
        message = f"the lock has {pin}, {taken}, and nothing asked for one of {listing(variants, 'or')}"
        yield warning("local-version", message, fix=f"Name one in the input, as {pin.release.name}=={variants[0]}.")


def _unknown_extras(pin: Subject) -> Iterator[Finding]:
    for extra in sorted(pin.node.extras - pin.release.needs.keys()):
        asker = next((each for each in pin.node.demands if each.requirement.extras), pin.node.demands[0])
        fix = did_you_mean(extra, pin.release.needs) or "Remove it."
        yield warning("unknown-extra", f"{pin} has no extra {extra}", asker.path, asker.line, fix)


def _patch_level(pin: Subject) -> Iterator[Finding]:
    release, target = pin.release, pin.request.target
    requires_python = pin.offer.requires_python(release.file)
    if not allows(requires_python, target.python, 0):
        message = f"{pin} needs Python {requires_python}, so not every {target.python.dotted}.x can install the lock"
        fix = f"If you run one that it rules out, add `{release.name}<{release.version}` to the input."
        yield (warning if needs_later_patch(requires_python, target.python) else note)("patch-level", message, fix=fix)
    for requirement, marker in map(split_marker, release.metadata.requires):
        extras = pin.node.extras.intersection(early_extras(marker, target))
        if any(requirement not in release.needs.get(extra, ()) for extra in extras):
            message = f"{pin} also needs {requirement} where {marker}, which the lock does not provide for"
            yield warning("patch-level", message, fix=f"If you run such an early {target.python}, add it to the input.")


def _passed_over(pin: Subject) -> Iterator[Finding]:
    name, python = pin.release.name, pin.request.target.python
    if pin.held or name not in pin.offer.patches.affected:
        return
    for version, files in pin.project.releases.items():
        needed = pin.offer.requires_python(files[0])
        eligible = version > pin.release.version and not version.is_prerelease and pin.node.allows(version)
        if eligible and allows(needed, python) and needs_later_patch(needed, python):
            message = f"the lock has {pin}, as {version} needs Python {needed} and not every {python.dotted}.x will do"
            yield note("patch-level", message, fix=f"If yours do, run `wheellock lock -P '{name}>={version}'`.")
            return


def _held_back(pin: Subject) -> Iterator[Finding]:
    stable = [each for each in pin.offer.versions(pin.release.name) if not each.is_prerelease] if pin.upgraded else []
    if stable and (newest := max(stable)) > pin.release.version:
        against = [each for each in pin.node.demands if each.via and not satisfies(newest, [each])]
        if holders := [f"{each.via} ({plain(each.requirement)})" for each in against]:
            yield note("held-back", f"{pin} is held back from newer versions by {listing(holders)}")


PIN_CHECKS: tuple[Callable[[Subject], Iterator[Finding]], ...] = (
    _vanished,
    _yanked,
    _from_source,
    _collision,
    _local_versions,
    _unknown_extras,
    _patch_level,
    _passed_over,
    _held_back,
)
