"""``why``."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import TypeVar

from msgspec.structs import replace
from packaging.utils import canonicalize_name
from packaging.version import Version

from wheellock.commands.existing_locks import locks_to_read
from wheellock.core.errors import CannotRunError, UsageError
from wheellock.core.findings import Finding, minor_note, note
from wheellock.core.plan import Plan
from wheellock.core.progress import Progress
from wheellock.core.report import Report
from wheellock.core.requirements import plain
from wheellock.core.wording import count, did_you_mean, few, shown
from wheellock.index.session import IndexSession
from wheellock.locks.options import LockOptions
from wheellock.locks.relock.freshness import is_fresh
from wheellock.locks.relock.job import LockJob
from wheellock.locks.relock.views import requests_of
from wheellock.locks.resolve.request import Request
from wheellock.locks.upgrade.holds import joined
from wheellock.locks.upgrade.labels import LockNames, LockTarget, paths_of
from wheellock.locks.upgrade.paths import DependencyPath
from wheellock.locks.upgrade.why import Explanation, Standing, explain, with_ancestors_only
from wheellock.project.project import Project

Fact = TypeVar("Fact")
Answers = Mapping[LockTarget, Explanation]
_PATHS_SHOWN = 12


def explain_pin(project: Project, name: str, progress: Progress) -> Report:
    canonical = canonicalize_name(name.strip())
    jobs = [
        LockJob(project.config, LockOptions(), file, project.inputs(file), Plan()) for file in locks_to_read(project)
    ]
    if not any(canonical in job.old.names for job in jobs):
        fix = did_you_mean(canonical, {each for job in jobs for each in job.old.names})
        raise UsageError("unknown-package", f"{name} is in no lock", fix=fix or "Name a package that a lock pins.")
    report, answers, files = Report(), dict[LockTarget, Explanation](), {job.path: job.file for job in jobs}
    with IndexSession(progress) as session:
        for job in (each for each in jobs if _pins(each, canonical)):
            try:
                settled = _with_settled_target(project, job, session)
                files[job.path] = settled.file
                for request in _requests(project, settled, canonical):
                    answers[LockTarget(request.path, request.target)] = explain(canonical, request, files, session)
            except CannotRunError as problem:
                report.unable("why", shown(job.path), problem.finding)
    if answers:
        _tell(report, canonical, _through_layers(answers), LockNames(list(files.values())), jobs[0].file.lock_command)
    elif report.ok:
        report.summary = f"{name} is pinned only under markers that hold on none of the locks' targets."
    report.data = {"name": canonical, "paths": [], "pins": []} | report.data
    return report


def _pins(job: LockJob, name: str) -> bool:
    return any(pin.name == name for pin in (*job.old.pins, *job.included_pins))


def _with_settled_target(project: Project, job: LockJob, session: IndexSession) -> LockJob:
    if not job.file.candidates:
        return job
    from wheellock.locks.relock.fitting import Fitting

    index = session.client(project.index_policy_of(job.file, inputs=job.inputs), revalidate=False)
    return job.for_target(Fitting(job, index).best())


def _requests(project: Project, job: LockJob, name: str) -> list[Request]:
    requests = [request for request in requests_of(project, job) if name in request.before]
    # A digest that matches vouches for the comments, and most of the graph need not be read.
    if job.is_own and not job.style.omitted and is_fresh(job):
        return [with_ancestors_only(name, request) for request in requests]
    return requests


def _through_layers(answers: Answers) -> Answers:
    """Layered locks move together, so each is held by what holds the lock that it follows."""

    def standing(answer: Explanation) -> Standing:
        below = (each.standing for place, each in answers.items() if place.path in answer.follows)
        same_pin = [each for each in below if each.locked == answer.standing.locked]
        return min([*same_pin, answer.standing], key=lambda each: each.allowed or Version("0"))

    return {place: replace(answer, standing=standing(answer)) for place, answer in answers.items()}


def _tell(report: Report, name: str, answers: Answers, names: LockNames, command: str) -> None:
    def where(places: list[LockTarget]) -> str:
        return "" if len(places) == len(answers) else f" ({names(places)})"

    paths = _shared(answers, lambda answer: answer.paths)
    standings = _shared(answers, lambda answer: [answer.standing])
    report.findings += _gaps(name, answers, names)
    report.lines = [
        _standing(name, standing, names.in_words(places), command) for standing, places in standings.items()
    ]
    routes = _routes(paths)
    first, rest = _most_telling(routes)
    if paths:
        report.lines.append("Needed by:")
    report.lines += [f"  {_path(path)}{where(routes[path])}" for path in first]
    report.lines += [f"{text}{where(places)}" for text, places in _shared(answers, _restrictions).items()]
    report.details = ["Also needed by:", *(f"  {_path(path)}{where(routes[path])}" for path in rest)] if rest else []
    report.data["paths"] = [
        {"file": path.file, "line": path.line, "steps": path.steps, "locks": paths_of(places)}
        for path, places in paths.items()
    ]
    report.data["pins"] = [
        {
            "locked": standing.locked,
            "allowed": standing.allowed,
            "latest": standing.latest,
            "held_by": [hold.text for hold in standing.held_by],
            "locks": paths_of(places),
        }
        for standing, places in standings.items()
    ]
    lines = count(len({(path.file, path.line) for path in paths}), "input line")
    more = f"; -v shows the other {len(rest):,}" if rest else ""
    report.summary = f"{count(len(routes), 'path')} from {lines}{more}."


def _shared(answers: Answers, facts_of: Callable[[Explanation], Iterable[Fact]]) -> dict[Fact, list[LockTarget]]:
    """Each fact once, with the places where it holds."""
    places: dict[Fact, list[LockTarget]] = {}
    for place, answer in answers.items():
        for fact in facts_of(answer):
            places.setdefault(fact, []).append(place)
    return places


def _routes(paths: Mapping[DependencyPath, list[LockTarget]]) -> dict[DependencyPath, list[LockTarget]]:
    """Paths that differ only in the versions that they ask for become one, which ends in all of those."""
    alike: dict[DependencyPath, list[DependencyPath]] = {}
    for path in paths:
        alike.setdefault(replace(path, steps=path.steps[:-1]), []).append(path)
    routes = {}
    for start, group in alike.items():
        route = replace(start, steps=(*start.steps, ", ".join(path.steps[-1] for path in group)))
        routes[route] = list(dict.fromkeys(place for path in group for place in paths[path]))
    return routes


def _most_telling(paths: Iterable[DependencyPath]) -> tuple[list[DependencyPath], list[DependencyPath]]:
    """A screenful, and the rest. A path that shows a new dependant or a new line goes before one that does not."""
    ranks: dict[DependencyPath, int] = {}
    dependants, lines = set[tuple[str, ...]](), set[tuple[Path | None, int | None]]()
    for path in sorted(paths, key=lambda path: len(path.steps)):
        dependant, line = path.steps[-2:], (path.file, path.line)
        ranks[path] = 0 if dependant not in dependants else 1 if line not in lines else 2
        dependants.add(dependant)
        lines.add(line)
    ranked = sorted(ranks, key=ranks.__getitem__)

    def by_line(path: DependencyPath) -> tuple[str, int, int, tuple[str, ...]]:
        return str(path.file), path.line or 0, len(path.steps), path.steps

    return sorted(ranked[:_PATHS_SHOWN], key=by_line), sorted(ranked[_PATHS_SHOWN:], key=by_line)


def _standing(name: str, standing: Standing, where: str, command: str) -> str:
    locked, allowed, latest = standing.locked, standing.allowed, standing.latest
    if allowed is None:
        return f"{name}, {where}, is pinned by its address."
    start = f"{name} {locked}, {where},"
    if latest == locked:
        return f"{start} is the newest version."
    if allowed == locked:
        return f"{start} is held back from {latest}: {joined(standing.held_by)}."
    held = f", but not to {latest}: {joined(standing.held_by)}" if standing.held_by else ""
    return f"{start} is free to move to {allowed} with `{command} -P {name}`{held}."


def _path(path: DependencyPath) -> str:
    return f"{_line(path.file, path.line)}: {' -> '.join(path.steps)}"


def _restrictions(answer: Explanation) -> Iterator[str]:
    said = joined(answer.standing.held_by)
    for entry in answer.restrictions:
        text = f"{_line(entry.path, entry.line)} has {plain(entry.requirement)}"
        if text not in said:
            yield f"{'Overridden' if entry.override else 'Constrained'}: {text}"


def _line(file: Path | None, line: int | None) -> str:
    return ":".join(map(str, filter(None, (shown(file) if file else "the input", line))))


def _gaps(name: str, answers: Answers, names: LockNames) -> Iterator[Finding]:
    if orphaned := [place for place, answer in answers.items() if not (answer.paths or answer.follows)]:
        targets = few(sorted({place.target for place in orphaned}), 3)
        message = f"nothing needs {name} on {targets}, though it is pinned {names.in_words(orphaned)}"
        if credited := sorted({each for place in orphaned for each in answers[place].credited}):
            message += f"; the lock's comments credit {few(credited)}, which may need it elsewhere"
        yield note("orphan", message)
    if unread := sorted(_shared(answers, lambda answer: answer.unread)):
        message = f"the dependencies of {few(unread)} were not read, so paths through them rest on the lock's comments"
        may_hide_paths = any(not answer.credited for answer in answers.values())
        yield (note if may_hide_paths else minor_note)("unread-dependencies", message)
    if not all(answer.has_all_paths for answer in answers.values()):
        yield note("many-paths", "there are too many paths to list them all, so some of the longest are left out")
