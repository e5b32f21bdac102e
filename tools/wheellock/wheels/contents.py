"""The old name of ``AuditedWheel``, until `rename` has switched."""

from wheellock.wheels.platforms.audited import AuditedWheel

Wheel = AuditedWheel
