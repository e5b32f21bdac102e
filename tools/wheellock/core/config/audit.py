"""Settings for ``audit``."""

from typing import Annotated

from msgspec import Meta

from wheellock.core.config.section import Section

Reason = Annotated[str, Meta(min_length=1)]


class AuditSettings(Section, frozen=True):
    """Where advisories come from, and which of them are accepted."""

    database: Annotated[
        str | None, Meta(description="A folder, zip or address of OSV records, in place of OSV's own archive.")
    ] = None
    ignore: Annotated[
        dict[str, Reason], Meta(description="The ID or alias of each advisory to accept, and the reason why.")
    ] = {}
    gate: Annotated[bool, Meta(description="Whether `release check` runs the audit too.")] = False
