"""
Judges `rename` on published wheels that are made raw again: python -m benchmarks.bundling

macOS results are read back by otool (Apple's if it is on PATH, else LLVM's) and by an independent check of their
signatures, and compared with the published wheel, which delocate made, and with delocate's own result if it is on
PATH. Windows results are used under Wine (`.ci/windows install`), and Linux ones under Python 3.12 on x86-64.
Nothing here loads macOS code.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import DATA, WHEELLOCK
from tests.support.raw_wheels import made_raw
from tests.support.signatures import signature_faults
from tests.support.wine import WINDOWS_PYTHON, run_under_wine
from wheellock.core.python import Python
from wheellock.system.interpreters import find_interpreter

ARM, INTEL, WINDOWS = "macosx_15_0_arm64", "macosx_15_0_x86_64", "win_amd64"
LINUX = "manylinux_2_28_x86_64 manylinux_2_27_x86_64 manylinux_2_26_x86_64 manylinux2014_x86_64"
MACOS_WHEELS = [
    ("av==19.2.0", ARM),
    ("confluent-kafka==2.16.2", ARM),
    ("fiona==1.10.1", ARM),
    ("gmpy2==2.3.2", ARM),
    ("h5py==3.16.0", ARM),
    ("netCDF4==1.7.6", ARM),
    ("numpy==2.6.0", "macosx_11_0_arm64"),
    ("pillow==13.1.0", ARM),
    ("pillow==13.1.0", INTEL),
    ("psycopg-binary==3.3.11", ARM),
    ("psycopg2-binary==2.9.13", ARM),
    ("pycurl==7.49.1", ARM),
    ("pygame==2.6.1", INTEL),
    ("pygame-ce==2.5.9", "macosx_15_0_universal2"),
    ("pygit2==1.21.1", ARM),
    ("pyproj==3.8.0", ARM),
    ("python-flint==0.9.0", INTEL),
    ("pyzmq==25.1.2", "macosx_15_0_universal2"),
    ("rasterio==1.5.2", ARM),
    ("scikit-learn==1.10.0", ARM),
    ("scipy==1.18.1", INTEL),
    ("shapely==2.2.0", ARM),
    ("tables==3.12.0", ARM),
]
# Each with code that calls into a bundled library. numpy comes first, as the others run beside its result.
USES = {
    "numpy==2.6.0": "import numpy; assert round(numpy.linalg.det(numpy.eye(3) * 2)) == 8",
    "av==19.2.0": "import av; assert av.Codec('h264').name",
    "confluent-kafka==2.16.2": "import confluent_kafka; assert confluent_kafka.libversion()",
    "fiona==1.10.1": "import fiona; assert fiona.crs.CRS.from_epsg(4326).is_geographic",
    "gmpy2==2.3.2": "import gmpy2; assert gmpy2.sqrt(gmpy2.mpz(16)) == 4",
    "netCDF4==1.7.6": "import netCDF4; netCDF4.Dataset('x.nc', 'w').close()",
    "pandas==3.1.2": "import pandas; assert pandas.Series([1, 2, 3]).rolling(2).max()[2] == 3",
    "psycopg-binary==3.3.11": "import psycopg; assert psycopg.pq.__impl__ == 'binary' and psycopg.pq.version()",
    "psycopg2-binary==2.9.13": "import psycopg2.extensions as e; assert e.libpq_version()",
    "pyarrow==27.0.0": "import pyarrow.compute as c; assert c.sum([1, 2]).as_py() == 3",
    "pycurl==7.49.1": "import pycurl; assert pycurl.Curl() and 'libcurl' in pycurl.version",
    "pyogrio==0.13.0": "import pyogrio; assert 'GPKG' in pyogrio.list_drivers()",
    "pyproj==3.8.0": "import pyproj; assert pyproj.CRS(4326).name == 'WGS 84'",
    "python-flint==0.9.0": "import flint; assert flint.fmpz(12).factor() == [(2, 2), (3, 1)]",
    "rasterio==1.5.2": "import rasterio; assert rasterio.crs.CRS.from_epsg(4326).is_geographic",
    "scipy==1.18.1": "import scipy.linalg; assert round(scipy.linalg.det([[2, 0], [0, 3]])) == 6",
    "shapely==2.2.0": "import shapely; assert shapely.box(0, 0, 2, 2).buffer(0).area == 4",
    "tables==3.12.0": "import tables; tables.open_file('x.h5', 'w').close()",
}
THEIR_DEPENDENCIES = """
    affine attrs certifi cftime click numexpr packaging psycopg==3.3.11 py-cpuinfo python-dateutil six
    typing-extensions tzdata
"""
# The published netCDF4 lacks this DLL, which one of its plugins needs.
FLAGS = ["--exclude=snappy.dll"]
MACHO_MAGICS = (b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe")


def raw(requirement: str, platform: str) -> tuple[Path, Path, Path]:
    """The published wheel, the raw one, and the folder of its libraries."""
    folder = DATA / "bundling" / f"{requirement}-{platform.split()[0]}"
    if not (folder / "published").exists():
        pip(platform, "download", "--no-deps", requirement, f"--dest={folder / 'published'}")
    [published] = (folder / "published").iterdir()
    if not any(folder.glob("*.whl")):
        made_raw(published, folder)
    return published, next(folder.glob("*.whl")), folder / "libraries"


def pip(platform: str, *arguments: str) -> None:
    flags = ["-q", "--only-binary=:all:", "--python-version=3.12", *(f"--platform={tag}" for tag in platform.split())]
    subprocess.run([sys.executable, "-m", "pip", *arguments, *flags], check=True)


def renamed(wheel: Path, libraries: Path, folder: Path) -> Path:
    """Also requires that a second run changes nothing."""
    command = [WHEELLOCK, "rename", "--lib-dir", libraries, *FLAGS]
    subprocess.run([*command, wheel, "-w", folder], check=True, capture_output=True)
    [result] = folder.iterdir()
    assert subprocess.check_output([*command, result]).startswith(b"unchanged")
    return result


def unpacked(wheel: Path, folder: Path) -> Path:
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(folder)
    return folder


def binaries(site: Path) -> list[Path]:
    return [path for path in sorted(site.rglob("*")) if path.is_file() and path.read_bytes()[:4] in MACHO_MAGICS]


def otool(*arguments: str | Path) -> list[str]:
    program = shutil.which("otool") or shutil.which("llvm-otool-19") or "llvm-otool"
    return subprocess.check_output([program, "-arch", "all", *arguments], text=True).splitlines()


def links(site: Path) -> dict[str, list[str]]:
    """For each binary, the files that its links lead to. The folder of copies goes by one name, wherever it is."""

    def name(path: Path) -> str:
        return (
            f"copy of {path.name}" if path.parent.name.endswith((".dylibs", ".libs")) else str(path.relative_to(site))
        )

    def targets(binary: Path) -> Iterator[str]:
        own_names = otool("-D", binary)
        for link in (line.strip().partition(" (")[0] for line in otool("-L", binary) if line.startswith("\t")):
            if link.startswith("@loader_path"):
                yield name(Path(link.replace("@loader_path", str(binary.parent))).resolve(strict=True))
            elif link not in own_names:
                yield link

    return {name(binary): list(targets(binary)) for binary in binaries(site)}


def judge_macos(requirement: str, platform: str, work: Path) -> str:
    published, wheel, libraries = raw(requirement, platform)
    site = unpacked(result := renamed(wheel, libraries, work / "ours"), work / "site")
    ours, original = links(site), unpacked(published, work / "published")
    assert ours == links(original)
    for binary in binaries(site):
        data, before = binary.read_bytes(), original / binary.relative_to(site)
        assert not signature_faults(data) or data == before.read_bytes(), binary
    verdict = f"{len(ours)} binaries are signed, and linked as published"
    if shutil.which("delocate-wheel"):
        env = {**os.environ, "DYLD_LIBRARY_PATH": str(libraries)}
        subprocess.run(["delocate-wheel", wheel, "-w", work / "peer"], env=env, check=True, capture_output=True)
        [peer] = (work / "peer").iterdir()
        assert (result.name, ours) == (peer.name, links(unpacked(peer, work / "peer-site")))
        verdict += " and as by delocate, under the same tag"
    return verdict


def run_python(platform: str, code: str, folder: Path) -> str:
    if platform == WINDOWS:
        return run_under_wine(WINDOWS_PYTHON / "python.exe", "-c", code, cwd=folder)
    command = [find_interpreter(Python(3, 12)).path, "-S", "-c", code]
    return subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True).stdout


def judge_in_use(requirement: str, platform: str, work: Path, shared: Path) -> str:
    _, wheel, libraries = raw(requirement, platform)
    if not any(libraries.iterdir()):
        return "has no libraries"
    result = renamed(wheel, libraries, work / "ours")
    code = f"import sys; sys.path.append({str(shared)!r}); {USES[requirement]}; print('works')"
    before, after = (
        run_python(platform, code, unpacked(each, work / name)).strip()
        for name, each in (("raw", wheel), ("site", result))
    )
    assert after.endswith("works"), after
    if requirement.startswith("numpy"):
        unpacked(result, shared)
    return "works, as does the raw wheel" if before.endswith("works") else "works; the raw wheel does not"


def main() -> None:
    for requirement, platform in MACOS_WHEELS:
        with tempfile.TemporaryDirectory() as work:
            print(f"{requirement} {platform}: {judge_macos(requirement, platform, Path(work).resolve())}", flush=True)
    for system, platform in {"Windows": WINDOWS, "Linux": LINUX}.items():
        with tempfile.TemporaryDirectory() as shared:
            pip(platform, "install", f"--target={shared}", "--no-deps", *THEIR_DEPENDENCIES.split())
            for requirement in USES:
                with tempfile.TemporaryDirectory() as work:
                    verdict = judge_in_use(requirement, platform, Path(work), Path(shared))
                print(f"{requirement} {system}: {verdict}", flush=True)


if __name__ == "__main__":
    main()
