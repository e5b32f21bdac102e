"""The entry point of this package: a wheel, with the verdict of its operating system's audit."""

from functools import cached_property

from wheellock.wheels.model.wheel import Wheel
from wheellock.wheels.platforms.audits import AUDITS, Audit, Code, System, loadable, system_of, tied_system


class AuditedWheel(Wheel):
    """A wheel together with what its binaries ask of a machine."""

    @cached_property
    def code(self) -> dict[str, Code]:
        return loadable(self.scan)

    @cached_property
    def system(self) -> System | None:
        return tied_system(self.name.platforms, self.code) if self.has_known_platform else None

    @property
    def has_known_platform(self) -> bool:
        return any(tag == "any" or system_of(tag) for tag in self.name.platforms)

    @cached_property
    def audit(self) -> Audit | None:
        return AUDITS[self.system](self.scan, self.settings.exclude) if self.system else None

    @property
    def earned_tag(self) -> str | None:
        """None where no one tag fits the binaries, or they are for a system that wheellock does not judge."""
        if self.audit:
            return self.audit.earned_tag
        return "any" if self.has_known_platform else None
