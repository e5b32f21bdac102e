"""Fits the chosen versions to the lines that a lock has, so that what need not change does not."""

import posixpath
from collections.abc import Callable, Hashable, Sequence
from functools import cached_property

import msgspec
from msgspec.structs import replace
from packaging.markers import Marker
from packaging.utils import canonicalize_name

from wheellock.core.requirements import holds
from wheellock.locks.formats.credits import Credit, parse_credit
from wheellock.locks.formats.model import Pin
from wheellock.locks.relock.job import LockJob

_LIKENESSES: tuple[Callable[[Pin], Hashable], ...] = (
    lambda pin: (pin.name, pin.version, pin.marker),
    lambda pin: (pin.name, pin.version),
    lambda pin: (pin.name, pin.marker),
    lambda pin: pin.name,
)


class LockContents(msgspec.Struct, frozen=True):
    """The pins that a lock is to hold, before its style is applied."""

    # With all their extras and credits.
    pins: Sequence[Pin]
    # Old lines that stay as they are.
    kept: Sequence[Pin] = ()
    # Packages that are needed, and left out.
    omitted: frozenset[str] = frozenset()
    # Whether the markers were worked out for several targets, as opposed to copied from the input.
    has_exact_markers: bool = False


class Reconciliation:
    """
    The chosen pins, each paired with the old line whose place it takes.

    A pin is written afresh only if it, or a package that asks for it, has changed, or if the inputs have.
    """

    def __init__(self, job: LockJob, contents: LockContents) -> None:
        self._job, self._style, self._exact_markers = job, job.style, contents.has_exact_markers
        old = [pin for pin in job.old.pins if pin not in contents.kept]
        self._pairs = _paired(contents.pins, old)
        replaced = {before for before, _ in self._pairs}
        removed = {pin.name for pin in old if pin not in replaced}
        changed = {new.name for before, new in self._pairs if not before or not self._is_same(before, new)}
        self.moved = removed | changed

    def pins(self, *, inputs_changed: bool) -> list[Pin]:
        return [self._pin(before, new, inputs_changed) for before, new in self._pairs]

    @cached_property
    def keeps_extras(self) -> bool:
        """Where no header tells, a pin that has an extra's packages and does not name it shows a stripped lock."""
        if self._style.extras is not None:
            return self._style.extras
        newcomers_via = {each for before, new in self._pairs if not before for each in new.via}
        settled = (new for before, new in self._pairs if before and new.name not in newcomers_via)
        return self._style.tool != "uv" and not any(new.extras for new in settled)

    def _is_same(self, before: Pin, new: Pin) -> bool:
        if self._exact_markers and before.marker != new.marker:
            return False
        if not self._exact_markers and new.name in self._hidden:
            return False
        if self._job.lacks_extras(before, new):
            return False
        return before.url == new.url if new.url else before.version == new.version

    def _pin(self, before: Pin | None, new: Pin, inputs_changed: bool) -> Pin:
        extras = new.extras if self.keeps_extras else frozenset()
        if before is None:
            return replace(new, extras=extras, via=self._via(None, new), line=None)
        hashes = self._hashes(before, new)
        is_concerned = inputs_changed or self.moved.intersection((new.name, *new.via, *before.via))
        if not is_concerned:
            is_restyled = self._job.family.strip_extras is not None and bool(extras) != bool(before.extras)
            return replace(before, hashes=hashes, extras=extras if is_restyled else before.extras)
        return replace(
            new,
            version=before.version if new.url and before.url else new.version,
            extras=extras,
            marker=self._marker(before, new, inputs_changed),
            via=self._via(before, new),
            hashes=hashes,
            line=before.line,
        )

    def _marker(self, before: Pin, new: Pin, inputs_changed: bool) -> str | None:
        """One that was written by hand stays, unless it keeps the pin from the target."""
        follows_input = inputs_changed and self._style.tool is not None and self._style.markers
        return new.marker if self._exact_markers or follows_input or new.name in self._hidden else before.marker

    def _hashes(self, before: Pin, new: Pin) -> frozenset[str]:
        """Another tool's lock keeps the hashes of files that this index does not list, as a mirror may not."""
        if not self._style.hashes:
            return frozenset()
        accepted = set(map(canonicalize_name, self._job.options.accept_hashes))
        is_same_release = before.version == new.version and not new.url
        is_kept = is_same_release and not self._job.is_own and new.name not in accepted
        return new.hashes | before.hashes if is_kept else new.hashes

    @cached_property
    def _hidden(self) -> set[str]:
        """Pins whose marker keeps them from the target that needs them. One for early patch releases does not."""
        old, target = self._job.old, self._job.file.target
        unseen = old.names - old.pins_for(target).keys()
        markers = [(pin.name, Marker(pin.marker)) for pin in old.pins if pin.marker and pin.name in unseen]
        return unseen - {name for name, marker in markers if holds(marker, target.markers(patch=0))}

    def _via(self, before: Pin | None, new: Pin) -> tuple[str, ...]:
        if self._style.annotations == "none":
            return ()
        via = {self._respelled(each) for each in new.via if self._is_credited(parse_credit(each))}
        # Some releases of pip-tools credit a package with its own extras.
        if before and new.name in before.via:
            via.add(new.name)
        if before and via == set(before.via):
            return before.via
        if self._style.tool != "uv":
            return tuple(sorted(via))
        # uv lists the inputs first, but last where all is on one line.
        inputs = sorted(filter(parse_credit, via))
        packages = sorted(via.difference(inputs))
        return (*packages, *inputs) if self._style.annotations == "line" else (*inputs, *packages)

    def _is_credited(self, credit: Credit | None) -> bool:
        """Old releases of pip-tools credit no input, and some later ones no constraint."""
        if credit is None or self._job.is_own:
            return True
        return credit.flag not in self._uncredited

    @cached_property
    def _uncredited(self) -> set[str]:
        """The kinds of input that an old pin had a claim to be credited with, and that the lock never names."""
        due = (parse_credit(each) for before, new in self._pairs if before for each in new.via)
        written = {credit.flag for credit in self._old_credits}
        missing = {credit.flag for credit in due if credit} - written
        # A lock that credits any input is too recent to leave out a source.
        return missing & {"-c"} if written else missing

    def _respelled(self, text: str) -> str:
        """As the lock names that input already, which may be by a path on another machine."""
        credit = parse_credit(text)
        if credit is None or self._job.is_own or text in self._old_credits.values():
            return text
        alike = [
            spelled
            for each, spelled in self._old_credits.items()
            if (each.flag, each.group) == (credit.flag, credit.group) and _is_same_file(each.file, credit.file)
        ]
        return alike[0] if len(alike) == 1 else text

    @cached_property
    def _old_credits(self) -> dict[Credit, str]:
        spellings = {each for pin in self._job.old.pins for each in pin.via}
        return {credit: each for each in sorted(spellings) if (credit := parse_credit(each))}


def _paired(chosen: Sequence[Pin], old: Sequence[Pin]) -> list[tuple[Pin | None, Pin]]:
    """Each chosen pin with the old line that is most like it."""
    partners: dict[int, Pin] = {}
    free = list(old)
    for likeness in _LIKENESSES:
        by_likeness: dict[Hashable, list[Pin]] = {}
        for pin in free:
            by_likeness.setdefault(likeness(pin), []).append(pin)
        for at, pin in enumerate(chosen):
            if at not in partners and (alike := by_likeness.get(likeness(pin))):
                partners[at] = alike.pop(0)
        free = [pin for alike in by_likeness.values() for pin in alike]
    return [(partners.get(at), pin) for at, pin in enumerate(chosen)]


def _is_same_file(one: str, other: str) -> bool:
    paths = (posixpath.normpath(each.replace("\\", "/")).lstrip("./") for each in (one, other))
    shorter, longer = sorted(paths, key=len)
    return f"/{longer}".endswith(f"/{shorter}")
