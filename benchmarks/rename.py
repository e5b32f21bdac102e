"""``rename`` beside the repair tool of each system, on published wheels put back as a build would leave them."""

import random
import re
import shutil
import subprocess
import sys
import zipfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.bundling import ARM, WINDOWS, raw
from benchmarks.harness import DATA, SCRIPTS, WHEELLOCK, Case, Side
from tests.support import binaries, foreign
from tests.support.dists import build_wheel

FOLDER = DATA / "rename"
OUT = FOLDER / "out"
PLAT = "manylinux2014_x86_64"
# The least that any tool must do to check a wheel's RECORD, with the fastest inflater that Python has.
INFLATE_AND_HASH = """
import hashlib, struct, sys, zipfile
from concurrent.futures import ThreadPoolExecutor
from isal import isal_zlib

def digest(members):
    with open(sys.argv[1], "rb") as file:
        for member in members:
            file.seek(member.header_offset + 26)
            file.seek(sum(struct.unpack("<2H", file.read(4))), 1)
            inflate = isal_zlib.decompressobj(-15).decompress if member.compress_type else bytes
            hashed = hashlib.sha256()
            for left in range(member.compress_size, 0, -(1 << 18)):
                hashed.update(inflate(file.read(min(left, 1 << 18))))

members = sorted(zipfile.ZipFile(sys.argv[1]).infolist(), key=lambda member: -member.file_size)
large = [[member] for member in members if member.file_size >= 1 << 18]
list(ThreadPoolExecutor(2).map(digest, [*large, members[len(large):]]))
"""


def cases() -> Iterator[Case]:
    yield beside_auditwheel("20 KB wheel", generated("small", members=8), "1x")
    yield beside_auditwheel("numpy 2.1.3", unrepaired("numpy", "2.1.3"), "10x")
    yield beside_auditwheel("numpy 2.1.3 plus an extension to bundle libgomp for", with_libgomp(), "3x", plat="auto")
    wheel, libraries = without_openblas()
    yield beside_auditwheel("numpy 2.1.3 with OpenBLAS to bundle", wheel, "8x", LD_LIBRARY_PATH=str(libraries))
    yield beside_auditwheel("jaxlib 0.4.35", unrepaired("jaxlib", "0.4.35"), "15x", runs=3)
    yield beside_auditwheel("tensorflow 2.16.1", unrepaired("tensorflow", "2.16.1"), "25x, 300 MB")
    yield beside_inflating(unrepaired("tensorflow", "2.16.1"))
    yield from other_systems()
    for members in (25_000, 250_000):
        yield alone(f"a wheel of {members:,} members", generated(f"members{members}", members))
    for number in (10, 100):
        wheels = [generated(f"project{index}", 200, f"folder{number}") for index in range(number)]
        yield alone(f"a folder of {number} wheels", wheels[0].parent)
    yield alone("numpy 2.1.3 with --name and --version", unrepaired("numpy", "2.1.3"), "--name=other", "--version=3")


def beside_auditwheel(name: str, wheel: Path, target: str, plat: str = PLAT, runs: int = 3, **env: str) -> Case:
    ours, peer = (
        Side([[*program, wheel, "--plat", plat, "-w", OUT]], env=env, prepare=clear_output)
        for program in ([WHEELLOCK, "rename"], [SCRIPTS / "auditwheel", "repair"])
    )
    return Case(f"rename: {name}", ours, peer, "auditwheel repair", target, runs)


def beside_inflating(wheel: Path) -> Case:
    ours = Side([[WHEELLOCK, "rename", wheel, "--plat", PLAT, "-w", OUT]], prepare=clear_output)
    peer = Side([[sys.executable, "-c", INFLATE_AND_HASH, wheel]], prepare=clear_output)
    return Case("rename: tensorflow 2.16.1", ours, peer, "inflate and hash, two threads", "0.77x", runs=3)


def other_systems() -> Iterator[Case]:
    _, *windows = raw("numpy==2.6.0", WINDOWS)
    _, *macos = raw("numpy==2.6.0", "macosx_11_0_arm64")
    yield beside_peer("numpy 2.6.0 for Windows", *windows, "delvewheel", "3x")
    yield beside_peer("numpy 2.6.0 for Windows", *windows, "repairwheel", "3x")
    yield beside_peer("numpy 2.6.0 for macOS", *macos, "repairwheel", "3x")
    yield beside_peer("gmpy2 2.3.2 for Windows, 1 MB", *raw("gmpy2==2.3.2", WINDOWS)[1:], "delvewheel", "1x")
    yield beside_peer("gmpy2 2.3.2 for macOS, 1 MB", *raw("gmpy2==2.3.2", ARM)[1:], "repairwheel", "1x")
    windows = small("win_amd64", "m.pyd", foreign.pe(needs=["a.dll"]), "a.dll", foreign.pe())
    module, dylib = foreign.macho(needs=["liba.dylib"]), foreign.macho(install_name="liba.dylib")
    macos = small("macosx_11_0_arm64", "m.so", module, "liba.dylib", dylib)
    yield beside_peer("2 KB wheel for Windows", *windows, "delvewheel", "1x")
    yield beside_peer("2 KB wheel for Windows", *windows, "repairwheel", "1x")
    yield beside_peer("2 KB wheel for macOS", *macos, "repairwheel", "1x")


def beside_peer(name: str, wheel: Path, libraries: Path, peer: str, target: str) -> Case:
    arguments = {
        "delvewheel": ["repair", wheel, "--add-path", libraries, "-w", OUT],
        "repairwheel": [wheel, "--lib-dir", libraries, "-o", OUT],
    }
    ours = Side([[WHEELLOCK, "rename", wheel, "--lib-dir", libraries, "-w", OUT]], prepare=clear_output)
    return Case(f"rename: {name}", ours, Side([[SCRIPTS / peer, *arguments[peer]]], prepare=clear_output), peer, target)


def small(platform: str, module: str, code: bytes, library: str, library_code: bytes) -> tuple[Path, Path]:
    files = {"demo/__init__.py": "", f"demo/{module}": code}
    wheel = build_wheel(FOLDER / platform, tag=f"cp312-cp312-{platform}", files=files)
    (wheel.parent / library).write_bytes(library_code)
    return wheel, wheel.parent


def alone(name: str, path: Path, *flags: str) -> Case:
    return Case(f"rename: {name}", Side([[WHEELLOCK, "rename", path, "-w", OUT, *flags]], prepare=clear_output), runs=3)


def clear_output() -> None:
    shutil.rmtree(OUT, ignore_errors=True)


def published(project: str, version: str) -> Path:
    folder, pattern = DATA / "wheels", f"{project}-{version}-cp311-*manylinux*x86_64.whl"
    if not any(folder.glob(pattern)):
        flags = ["--no-deps", "--only-binary=:all:", "--python-version=3.11", f"--platform={PLAT}", f"--dest={folder}"]
        subprocess.run([sys.executable, "-m", "pip", "download", "-q", *flags, f"{project}=={version}"], check=True)
    return next(folder.glob(pattern))


def unrepaired(project: str, version: str) -> Path:
    """Only the file name goes back to linux_x86_64, which spares packing gigabytes again."""
    wheel = FOLDER / f"{project}-{version}-cp311-cp311-linux_x86_64.whl"
    if not wheel.exists():
        FOLDER.mkdir(parents=True, exist_ok=True)
        wheel.hardlink_to(published(project, version))
    return wheel


def generated(name: str, members: int, folder: str = "generated") -> Path:
    noise = random.Random(0)
    if not (built := list((FOLDER / folder).glob(f"{name}-*.whl"))):
        size = 2000 if members < 1000 else 50
        files = {f"{name}/p{i // 100}/m{i}.py": f"VALUE = '{noise.randbytes(size).hex()}'\n" for i in range(members)}
        extension = {f"{name}/_native{binaries.EXTENSION_SUFFIX}": binaries.extension()}
        return build_wheel(FOLDER / folder, name, tag=binaries.LINUX_TAG, files={**files, **extension})
    return built[0]


def with_libgomp() -> Path:
    extension = binaries.extension("-lgomp", head="#include <omp.h>", value="omp_get_num_procs()")
    return rebuilt_numpy("libgomp", {**numpy_files(), f"numpy/_native{binaries.EXTENSION_SUFFIX}": extension})


def without_openblas() -> tuple[Path, Path]:
    files, libraries = numpy_files(), FOLDER / "openblas" / "libraries"
    libraries.mkdir(parents=True, exist_ok=True)
    for name in [name for name in files if name.startswith("numpy.libs/")]:
        (libraries / Path(name).name).write_bytes(files.pop(name))
    return rebuilt_numpy("openblas", files), libraries


def numpy_files() -> dict[str, bytes]:
    with zipfile.ZipFile(published("numpy", "2.1.3")) as archive:
        return {name: archive.read(name) for name in archive.namelist() if not re.search(r"/$|\.dist-info/", name)}


def rebuilt_numpy(folder: str, files: dict[str, bytes]) -> Path:
    built = next((FOLDER / folder).glob("*.whl"), None)
    return built or build_wheel(FOLDER / folder, "numpy", "2.1.3", "cp311-cp311-linux_x86_64", files=files)
