"""Any lock as a graph for each of its targets, for the commands that explain."""

from msgspec.structs import replace

from wheellock.index.session import IndexSession
from wheellock.locks.context import LockContext
from wheellock.locks.formats.model import Lock
from wheellock.locks.relock.job import LockJob, Outcome
from wheellock.locks.relock.requests import request_for
from wheellock.locks.resolve.inspection import inspect
from wheellock.locks.resolve.request import Request, Resolution
from wheellock.locks.upgrade.holds import later_versions
from wheellock.locks.upgrade.labels import places_of


def requests_of(context: LockContext, job: LockJob) -> list[Request]:
    """One for each place of the lock, with the pins that it has now."""
    return [_holding(request_for(context, job, place.target), job, job.old) for place in places_of(job.file)]


def resolutions_of(context: LockContext, outcome: Outcome, session: IndexSession) -> list[Resolution]:
    """One for each place of the lock. A universal lock is resolved as a whole, so its graphs are walked afterwards."""
    if outcome.resolutions:
        return list(outcome.resolutions)
    requests = requests_of(context, outcome.job)
    if (lock := outcome.lock) is None:
        return [Resolution(request, findings=outcome.findings, obstacle=outcome.obstacle) for request in requests]
    return [_walked(request, outcome.job, lock, session) for request in requests]


def resolutions_short_of_newest(context: LockContext, outcome: Outcome, session: IndexSession) -> list[Resolution]:
    """For `lock -P`. Of a universal lock, only those where a named package has a later version: a walk is slow."""
    if outcome.resolutions or (lock := outcome.lock) is None:
        return list(outcome.resolutions)

    def is_short(request: Request) -> bool:
        index, pins = session.client(request.policy), lock.pins_for(request.target)
        named = (pins[name] for name in request.upgrade.names if name in pins)
        return any(pin.version and any(later_versions(index.project(pin.name), pin.version)) for pin in named)

    return [_walked(each, outcome.job, lock, session) for each in requests_of(context, outcome.job) if is_short(each)]


def _walked(request: Request, job: LockJob, lock: Lock, session: IndexSession) -> Resolution:
    # The cache has all that the resolve has just read.
    return Resolution(request, inspect(_holding(request, job, lock), session, revalidate=False).locked_graph())


def _holding(request: Request, job: LockJob, lock: Lock) -> Request:
    pins = Lock((*job.included_pins, *lock.pins)).pins_for(request.target)
    return replace(request, locked={name: pin for name, pin in pins.items() if name})
