"""Gives chosen versions their hashes and findings."""

from collections.abc import Sequence

from wheellock.core.findings import Finding
from wheellock.index.client import IndexClient
from wheellock.locks.resolve.pins.checks import general_findings
from wheellock.locks.resolve.pins.choice import Choice
from wheellock.locks.resolve.pins.hashes import Hashing
from wheellock.locks.resolve.request import Package, Request
from wheellock.system.parallel import map_parallel

_DOWNLOADS_AT_ONCE = 8


def finish(request: Request, index: IndexClient, choices: Sequence[Choice]) -> list[tuple[Package, list[Finding]]]:
    """In the order of the choices. An omitted package is neither hashed nor judged, as the lock will not have it."""
    hashings = [
        Hashing(request, index, choice) if request.hashes and choice.name not in request.omitted else None
        for choice in choices
    ]
    downloads = [(hashing, file) for hashing in filter(None, hashings) for file in hashing.downloads()]
    map_parallel(lambda each: each[0].sha256(each[1]), downloads, _DOWNLOADS_AT_ONCE)
    finished = []
    for choice, hashing in zip(choices, hashings, strict=True):
        findings = list(hashing.findings()) if hashing else []
        if choice.name not in request.omitted:
            findings += general_findings(request, choice)
        finished.append((choice.package(hashing.files if hashing else {}), findings))
    return finished
