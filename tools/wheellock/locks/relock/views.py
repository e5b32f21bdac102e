"""Any lock as a graph for each of its targets, for the commands that explain."""

from msgspec.structs import replace

from wheellock.index.session import IndexSession
from wheellock.locks.context import LockContext
from wheellock.locks.formats.model import Lock
from wheellock.locks.relock.job import Job, Outcome
from wheellock.locks.relock.requests import request_for
from wheellock.locks.resolve.inspection import inspect
from wheellock.locks.resolve.request import Request, Resolution
from wheellock.locks.upgrade.labels import places_of


def requests_of(context: LockContext, job: Job) -> list[Request]:
    """One for each place of the lock, with the pins that it has now."""
    return [_holding(request_for(context, job, place.target), job, job.old) for place in places_of(job.file)]


def resolutions_of(context: LockContext, outcome: Outcome, session: IndexSession) -> list[Resolution]:
    """One for each place of the lock. A universal lock is resolved as a whole, so its graphs are walked afterwards."""
    if outcome.resolutions:
        return list(outcome.resolutions)
    requests = requests_of(context, outcome.job)
    if (lock := outcome.lock) is None:
        return [Resolution(request, findings=outcome.findings, obstacle=outcome.obstacle) for request in requests]
    # The cache has all that the resolve has just read.
    views = (inspect(_holding(each, outcome.job, lock), session, revalidate=False) for each in requests)
    return [Resolution(request, view.locked_graph()) for request, view in zip(requests, views, strict=True)]


def _holding(request: Request, job: Job, lock: Lock) -> Request:
    pins = Lock((*job.included_pins, *lock.pins)).pins_for(request.target)
    return replace(request, locked={name: pin for name, pin in pins.items() if name})
