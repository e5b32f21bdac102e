"""The verdict on a wheel's PE files."""

import posixpath
from collections.abc import Iterator, Sequence

from wheellock.wheels.binaries.names import is_excluded
from wheellock.wheels.binaries.pe import Pe
from wheellock.wheels.binaries.roles import without_variants
from wheellock.wheels.model.problem import WheelProblem
from wheellock.wheels.model.scan import Scan
from wheellock.wheels.platforms.windows.dlls import is_redistributable, is_supplied
from wheellock.wheels.platforms.windows.search import DllSearch

MACHINES = {"win32": "x86", "win_amd64": "amd64", "win_arm64": "arm64", "win_ia64": "ia64"}
# A program has a process of its own, so Windows can emulate it. A DLL must match the Python that loads it.
_EMULATED = {"amd64": ("x86",), "arm64": ("x86", "amd64")}


class WindowsAudit:
    """The verdict on a wheel for Windows. ``binaries`` are the PE files that its tags' machines would load."""

    def __init__(self, scan: Scan, exclude: Sequence[str] = ()) -> None:
        self._scan, self._exclude = scan, [pattern.lower() for pattern in exclude]
        found = scan.binaries_of(Pe)
        claimed = [MACHINES[tag] for tag in scan.name.platforms if tag in MACHINES]
        suited = {name for name, pe in found.items() if any(_runs_on(pe, machine) for machine in claimed)}
        needed = (dll for name in suited for dll in found[name].needed)
        self.binaries = {
            name: pe
            for name, pe in without_variants(found, needed, suited).items()
            if name in suited or not is_excluded(name.lower(), self._exclude)
        }

    @property
    def earned_tag(self) -> str | None:
        """None where no one machine can run all the binaries."""
        if not self.binaries:
            return "any"
        return next(
            (tag for tag in (*self._scan.name.platforms, *MACHINES) if tag in MACHINES and not self.causes(tag)), None
        )

    def causes(self, tag: str) -> list[WheelProblem]:
        """Why a Windows platform tag is false. Libraries are another matter: no tag would mend those."""
        fix = "Build it for this machine type or leave it out. If it is never loaded there, name it in --exclude."
        return [
            WheelProblem("wrong-architecture", name, f"{name} is built for {pe.machine}, not for {tag}", fix)
            for name, pe in self.binaries.items()
            if tag in MACHINES and not _runs_on(pe, MACHINES[tag])
        ]

    def faults(self, tags: Sequence[str]) -> Iterator[WheelProblem]:
        """All that is wrong with a wheel that has these tags."""
        yield from (cause for tag in tags for cause in self.causes(tag))
        fix = "Bundle it with `wheellock rename --lib-dir DIR`. If users supply it, name it in --exclude."
        for name, dll in self.outside_libraries():
            if not is_redistributable(dll.lower()):
                message = f"{name} needs {dll}, which is not in the wheel, Windows or Python"
                yield WheelProblem("library-missing", name, message, fix, dll)
        found = DllSearch(self._scan, self.binaries).unreachable()
        yield from (each for each in found if not is_excluded((each.library or "").lower(), self._exclude))

    def outside_libraries(self) -> Iterator[tuple[str, str]]:
        """Each binary with each DLL that it needs and that a fresh machine lacks."""
        bundled = {posixpath.basename(name).lower() for name in self._scan.binaries_of(Pe)}
        for name, pe in self.binaries.items():
            for dll in pe.needed:
                if not ((lower := dll.lower()) in bundled or is_supplied(lower) or is_excluded(lower, self._exclude)):
                    yield name, dll


def _runs_on(pe: Pe, machine: str) -> bool:
    return pe.machine == machine or (pe.is_executable and pe.machine in _EMULATED.get(machine, ()))
