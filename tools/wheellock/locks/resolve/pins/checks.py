"""What a user should know about a pin, whichever targets it is for."""

from collections.abc import Iterator

from wheellock.core.findings import Finding, Severity, error, warning
from wheellock.core.wording import did_you_mean
from wheellock.index.files import Listing
from wheellock.locks.formats.model import Pin
from wheellock.locks.resolve.candidates.cutoff import parse_cutoff
from wheellock.locks.resolve.candidates.listings import TIE_FIX
from wheellock.locks.resolve.candidates.needs import extras_asked, extras_of
from wheellock.locks.resolve.candidates.wanted import satisfies
from wheellock.locks.resolve.pins.choice import Choice
from wheellock.locks.resolve.request import Request


def general_findings(request: Request, choice: Choice) -> Iterator[Finding]:
    for check in (_vanished, _yanked, _collision, _unknown_extras, _undated):
        yield from check(request, choice)


def held_pin(request: Request, choice: Choice) -> Pin | None:
    """The package's pin in the lock, unless the user asked to move it."""
    is_upgraded = request.upgrade.everything or choice.name in request.upgrade.names
    return None if is_upgraded or request.locked is None else choice.before


def _vanished(request: Request, choice: Choice) -> Iterator[Finding]:
    held, source = held_pin(request, choice), choice.listing.source
    if not (held and held.version and source) or held.url or held.version == choice.version:
        return
    if held.version not in choice.listing.releases and satisfies(held.version, choice.requirements):
        message = f"{held} is pinned, but {source} does not have it; the lock would get {choice}"
        fix = f"Check that this is the right index. If so, run `wheellock lock -P {held.name}`."
        yield error("pin-vanished", message, request.path, held.line, fix)


def _yanked(request: Request, choice: Choice) -> Iterator[Finding]:
    if reason := choice.usable[0].yanked:
        message = f"{choice} is yanked" + (f": {reason}" if isinstance(reason, str) else "")
        fix = f"Move off it with `wheellock lock -P {choice.name}`, after loosening any line that pins it."
        yield warning("yanked", message, fix=fix)


def _collision(request: Request, choice: Choice) -> Iterator[Finding]:
    first = choice.listing
    if choice.serving is not first:
        message = f"{choice} stays on {choice.serving.source}, but {first.source} comes first and has that name too"
        yield warning("index-collision", f"{message}: an upgrade would come from there", fix=TIE_FIX)
        return
    for other in first.shadowed:
        if rival := _rivalry(choice, other):
            message = f"{choice.name} comes from {first.source}, but {other.source} has that name too, with {rival}"
            yield warning("index-collision", message, fix=TIE_FIX)


def _rivalry(choice: Choice, other: Listing) -> str | None:
    """What a later index has that the first does not. None for a mirror."""
    if not other.releases:
        return None
    ours = {file.filename: file.sha256 for file in choice.files if file.sha256}
    theirs = [file for file in other.releases.get(choice.version, ()) if file.sha256 and file.filename in ours]
    if any(file.sha256 != ours[file.filename] for file in theirs):
        return f"different bytes for {choice.version}"
    newest = max(other.releases)
    is_mirror = bool(theirs) and newest <= max(choice.listing.releases)
    return None if is_mirror else f"versions up to {newest}"


def _unknown_extras(request: Request, choice: Choice) -> Iterator[Finding]:
    if not choice.extras:
        return
    known = extras_of(choice.metadata)
    for extra in sorted(choice.extras - known):
        asker = next((each for each in choice.entries if extra in extras_asked(each.requirement)), None)
        if asker:
            fix = did_you_mean(extra, known) or "Remove it."
            yield warning("unknown-extra", f"{choice} has no extra {extra}", asker.path, asker.line, fix)
        else:
            dependant = next(each.dependant for each in choice.required_by if extra in extras_asked(each.requirement))
            # Nothing in the user's own files can mend that.
            message = f"{choice} has no extra {extra}, which {dependant} asks for"
            yield Finding("unknown-extra", Severity.WARNING, message, minor=True)


def _undated(request: Request, choice: Choice) -> Iterator[Finding]:
    cutoff = parse_cutoff(request.rules.exclude_newer)
    if cutoff and cutoff.cannot_judge(choice.usable[0]):
        source = choice.serving.source or "its page of links"
        message = f"--exclude-newer was not applied to {choice}: {source} does not say when files were uploaded"
        fix = "Hold it to a version in the input, if that matters."
        yield Finding("no-upload-time", Severity.WARNING, message, fix=fix, cause=source)
