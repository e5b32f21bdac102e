"""What a user should know about a pin on one target."""

from collections.abc import Iterator
from itertools import takewhile

from msgspec.structs import replace

from wheellock.core.findings import Finding, note, warning
from wheellock.core.requirements import holds, plain
from wheellock.core.wording import listing
from wheellock.index.files import allows, ranking
from wheellock.locks.resolve.candidates.catalog import needs_later_patch
from wheellock.locks.resolve.candidates.releases import Releases
from wheellock.locks.resolve.candidates.wanted import satisfies
from wheellock.locks.resolve.search.graph import Graph, GraphNode


def target_findings(releases: Releases, node: GraphNode) -> Iterator[Finding]:
    checks = (_not_installable, _unchecked, _local_versions, _passed_over)
    for check in checks:
        yield from check(releases, node)
    # The user has lived with these since the pin was made.
    is_old = releases.candidates.is_locked(node.release.name, node.release.version)
    for check in (_from_source, _patch_level):
        yield from (replace(finding, minor=is_old) for finding in check(releases, node))


def early_patch_lines(releases: Releases, graph: Graph) -> Iterator[Finding]:
    """The input's own markers are judged for the newest patch release, so a line for early ones may go unmet."""
    target = releases.request.target
    for entry in releases.request.inputs.entries:
        marker = entry.requirement.marker
        if not marker or entry.constraint or entry.override or entry in releases.wanted.entries_of(entry.name):
            continue
        node = graph.nodes.get(entry.name)
        if holds(marker, target.markers(0)) and not (node and satisfies(node.release.version, [entry.requirement])):
            message = f"{plain(entry.requirement)} is only for early releases of {target.python}, and is not locked"
            yield warning("patch-level", message, entry.path, entry.line, "If you run one, take the marker off.")


def _not_installable(releases: Releases, node: GraphNode) -> Iterator[Finding]:
    """Only a pin that was in the lock already gets this far."""
    release, target = node.release, releases.request.target
    move = f"`wheellock lock -P {release.name}`"
    if not ranking(target)(release.file.tag_text):
        message = f"{release} has no sdist, and no wheel for {target}"
        yield warning("no-wheel", message, fix=f"If the lock is for another platform, name it. If not, run {move}.")
    elif not allows(release.requires_python, target.python):
        message = f"{release} needs Python {release.requires_python}, so pip will not install it on {target.python}"
        yield warning("requires-python", message, fix=f"Move off it with {move}.")


def _from_source(releases: Releases, node: GraphNode) -> Iterator[Finding]:
    release, request = node.release, releases.request
    is_asked_for = release.name in releases.wanted.addresses or request.inputs.forbids(release.name, wheel=True)
    if release.file.is_wheel or is_asked_for:
        return
    if any(file.is_wheel for file in releases.candidates.files(release.name, release.version)):
        message = f"{release} has wheels, but none for {request.target}, where it would be built from its sdist"
        fix = f"Choose a version that has one, or add `--only-binary {release.name}` to the input."
        yield replace(warning("no-wheel", message, fix=fix), cause="it would be built")
    else:
        yield note("sdist-only", f"{release} has no wheels, so it will be built from its sdist")


def _unchecked(releases: Releases, node: GraphNode) -> Iterator[Finding]:
    release = node.release
    if release.caveat:
        fix = f'To be sure, declare them in the settings, under [dependencies], as "{release.name}" = [...].'
        message = f"the dependencies of {release} {release.caveat}"
        yield replace(warning("assumed-dependencies", message, fix=fix), cause=release.caveat)
    if invalid := [line for extra in sorted(node.extras) for line in releases.needs(release, extra).invalid]:
        message = f"{release} has an invalid dependency, {invalid[0]!r}, so pip 24.1 and later refuse to install it"
        yield warning("invalid-metadata", message, fix="Move to a later version, or install with uv.")


def _local_versions(releases: Releases, node: GraphNode) -> Iterator[Finding]:
    release, candidates = node.release, releases.candidates
    # Local versions sort just above their public one, so the search can stop there.
    listed = takewhile(lambda each: each.release >= release.version.release, candidates.listing(release.name).releases)
    local = [each for each in listed if each.local and each.public == release.version.public]
    if not local or any("+" in str(each.specifier) or each.url for each in node.requirements):
        return
    if variants := sorted(each for each in local if not candidates.exclusion(release.name, each)):
        taken = "a local version" if release.version.local else "which an installer may take a local version for"
        message = f"the lock has {release}, {taken}, and nothing asked for one of {listing(variants, 'or')}"
        yield warning("local-version", message, fix=f"Name one in the input, as {release.name}=={variants[0]}.")


def _patch_level(releases: Releases, node: GraphNode) -> Iterator[Finding]:
    release, python = node.release, releases.request.target.python
    needed = release.requires_python
    if allows(needed, python) and not allows(needed, python, 0):
        message = f"{release} needs Python {needed}, so not every {python.dotted}.x can install the lock"
        fix = f"If you run one that it rules out, add `{release.name}<{release.version}` to the input."
        report = warning if needs_later_patch(needed, python) else note
        yield report("patch-level", message, fix=fix)
    for extra in sorted(node.extras):
        for each in releases.left_out(release, extra):
            message = f"{release} also needs {each.requirement} where {each.marker}, which the lock leaves out"
            yield warning("patch-level", message, fix=f"If you run such a {python}, add it to the input.")


def _passed_over(releases: Releases, node: GraphNode) -> Iterator[Finding]:
    release, request = node.release, releases.request
    name, python = release.name, request.target.python
    is_upgraded = request.upgrade.everything or name in request.upgrade.names
    if request.rules.resolution != "highest" or (name in (request.locked or {}) and not is_upgraded):
        return
    listed = releases.candidates.listing(name).releases
    newer = takewhile(lambda each: each > release.version, listed)
    fitting = (each for each in newer if not each.is_prerelease and satisfies(each, node.requirements))
    version = next((each for each in fitting if releases.candidates.usable(name, each)), None)
    # With no Requires-Python on the page, only the metadata tells. The search has read that already.
    newest = releases.get(name, version) if version and name not in request.before else None
    needed = newest.requires_python if newest else version and listed[version][0].requires_python
    if needed and needs_later_patch(needed, python):
        message = f"the lock has {release}, as {version} needs Python {needed} and not every {python.dotted}.x will do"
        yield note("patch-level", message, fix=f"If yours do, run `wheellock lock -P '{name}>={version}'`.")
