"""Settings for where packages come from."""

from typing import Annotated

from msgspec import Meta

from wheellock.core.config.section import Section


class IndexSettings(Section, frozen=True):
    """Where packages come from. Addresses may hold ${VARIABLES}."""

    url: Annotated[str | None, Meta(description="The main index, if not pip's.")] = None
    extra_urls: Annotated[tuple[str, ...], Meta(description="Indexes that are asked first, in this order.")] = ()
    packages: Annotated[dict[str, str], Meta(description="For a package, the one index that it may come from.")] = {}
    forbidden_means_absent: Annotated[
        tuple[str, ...], Meta(description="Indexes that answer 403 for a name that they do not have.")
    ] = ()
    public: Annotated[
        tuple[str, ...],
        Meta(description="Addresses, or parts of their paths, that look like tokens but may be written to a lock."),
    ] = ()
