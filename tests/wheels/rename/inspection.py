"""Looks at results with tools other than wheellock."""

import csv
import subprocess
import sys
import tempfile
import zipfile

from tests.support.command import SCRIPTS, environment
from tests.support.dists import record_digest


def snapshot(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def write_files(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


def only_wheel(folder):
    [wheel] = folder.iterdir()
    return wheel


def contents(wheel):
    """The files of a wheel, once its CRCs and RECORD are found to be right."""
    with zipfile.ZipFile(wheel) as archive:
        files = {name: archive.read(name) for name in archive.namelist() if not name.endswith("/")}
    [record] = [name for name in files if name.endswith(".dist-info/RECORD")]
    rows = [[name, f"sha256={record_digest(data)}", str(len(data))] for name, data in files.items() if name != record]
    assert sorted(csv.reader(files[record].decode().splitlines())) == sorted([*rows, [record, "", ""]])
    return files


def answer(wheel):
    """What the wheel's extension returns once it is unpacked elsewhere."""
    with tempfile.TemporaryDirectory() as folder, zipfile.ZipFile(wheel) as archive:
        archive.extractall(folder)
        code = "from demo._native import answer; print(answer())"
        return int(subprocess.check_output([sys.executable, "-c", code], cwd=folder))


def repaired_by_auditwheel(wheel, folder, *flags, **variables):
    command = [sys.executable, "-m", "auditwheel", "repair", wheel, "-w", folder, *flags]
    env = environment(variables)
    subprocess.run(command, env={**env, "PATH": f"{SCRIPTS}:{env['PATH']}"}, check=True, capture_output=True)
    return only_wheel(folder)
