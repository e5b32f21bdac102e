"""Invented OSV records, and projects to audit against them."""

import io
import json
import zipfile
from datetime import UTC, datetime, timedelta

from tests.support.command import run_wheellock


def days_ago(days):
    return (datetime.now(UTC) - timedelta(days=days)).strftime("%Y-%m-%dT%H:%M:%SZ")


def affected(name, *ranges, ecosystem="PyPI", kind="ECOSYSTEM", **more):
    """One package of a record. A range is written as its events: "introduced=0 fixed=1.2"."""
    events = [[dict([event.split("=")]) for event in each.split()] for each in ranges]
    listed = [{"type": kind, "events": each} for each in events]
    return {"package": {"ecosystem": ecosystem, "name": name}, "ranges": listed, **more}


def record(*packages, id="DEMO-1", **more):
    return {"id": id, "modified": days_ago(1), "summary": "An invented fault", "affected": packages, **more}


def fixed_in(name, version, id="DEMO-1", **more):
    return record(affected(name, f"introduced=0 fixed={version}"), id=id, **more)


def zipped(*records):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for each in records:
            archive.writestr(f"{each['id']}.json", json.dumps(each))
    return buffer.getvalue()


def write_database(project, *records):
    for each in records:
        project.write(json.dumps(each), f"osv/{each['id']}.json")


def run(project, *arguments, status=0):
    result = run_wheellock(*arguments, cwd=project.root)
    assert result.status == status, result.output
    return result


def audit(project, *arguments, status, database="osv"):
    """Always with --database: no test may reach OSV's own host."""
    return run(project, "audit", f"--database={database}", *arguments, status=status)


def publish(index, name, *versions, **options):
    return [index.wheel(name, version, **options) for version in versions]
