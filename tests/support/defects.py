"""Good wheels, and wheels with exactly one seeded release defect each. Needs gcc 11+ on x86-64 Linux with glibc."""

from __future__ import annotations

import io
import sys
import warnings
import zipfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from tests.support import binaries
from tests.support.binaries import CPYTHON, library, relabelled
from tests.support.dists import record_digest

MINOR = sys.version_info.minor
MANYLINUX = "manylinux2014_x86_64.manylinux_2_17_x86_64"
EXTENSION = f"demo_pkg/_native.cpython-3{MINOR}-x86_64-linux-gnu.so"
ABI3_EXTENSION = "demo_pkg/_native.abi3.so"
DIST_INFO = "demo_pkg-1.0.0.dist-info"
METADATA = f"{DIST_INFO}/METADATA"
WHEEL = f"{DIST_INFO}/WHEEL"

METADATA_TEXT = b"""\
Metadata-Version: 2.4
Name: demo-pkg
Version: 1.0.0
Summary: A small package for testing wheel checkers
License-Expression: MIT
License-File: LICENSE
Classifier: Programming Language :: Python :: 3
Requires-Python: >=3.9
Provides-Extra: dev
Requires-Dist: pytest>=8; extra == "dev"
Description-Content-Type: text/x-rst

Demo
====

A small package.
"""

Members = list[tuple[str, bytes]]


@dataclass(frozen=True)
class Wheel:
    """A wheel before RECORD is computed and the archive is written."""

    tag: str
    files: Mapping[str, bytes]
    stem: str = "demo_pkg-1.0.0"

    @property
    def filename(self) -> str:
        return f"{self.stem}-{self.tag}.whl"

    def add(self, path: str, data: bytes) -> Wheel:
        return replace(self, files={**self.files, path: data})

    def drop(self, prefix: str) -> Wheel:
        kept = {p: d for p, d in self.files.items() if not p.startswith(prefix)}
        return replace(self, files=kept)

    def edit(self, path: str, old: str, new: str) -> Wheel:
        if old.encode() not in self.files[path]:
            raise ValueError(f"{old!r} is not in {path}")
        return self.add(path, self.files[path].replace(old.encode(), new.encode()))

    def move(self, old: str, new: str) -> Wheel:
        return replace(self, files={p.replace(old, new): d for p, d in self.files.items()})

    def restem(self, stem: str) -> Wheel:
        """Rename the file and its dist-info folder together."""
        return replace(self.move(self.stem, stem), stem=stem)

    def retag(self, tag: str) -> Wheel:
        """Change the tag in the file name and in WHEEL together."""
        return replace(self, tag=tag).add(WHEEL, wheel_file(tag))

    def members(self) -> Members:
        """Return archive members in order, ending with a correct RECORD."""
        record = f"{self.stem}.dist-info/RECORD"
        items = sorted(self.files.items(), key=lambda item: (".dist-info/" in item[0], item[0]))
        rows = [f"{path},sha256={record_digest(data)},{len(data)}\n" for path, data in items]
        return [*items, (record, "".join([*rows, f"{record},,\n"]).encode())]


@dataclass(frozen=True)
class Case:
    """One output folder. ``archive`` overrides the bytes ``wheel`` would give."""

    name: str
    description: str
    wheel: Wheel
    archive: bytes | None = None

    def write(self, folder: Path) -> Path:
        path = folder / self.name / self.wheel.filename
        path.parent.mkdir(parents=True)
        path.write_bytes(self.archive or pack(self.wheel.members()))
        return path


class Pipe(io.BytesIO):
    """A buffer that cannot seek, which makes zipfile write data descriptors."""

    def seek(self, offset: int, whence: int = 0, /) -> int:
        raise io.UnsupportedOperation("seek")


def wheel_file(tag: str) -> bytes:
    python, abi, platforms = tag.split("-")
    purelib = "true" if platforms == "any" else "false"
    lines = ["Wheel-Version: 1.0", "Generator: make_defects", f"Root-Is-Purelib: {purelib}"]
    lines += [f"Tag: {python}-{abi}-{platform}" for platform in platforms.split(".")]
    return ("\n".join(lines) + "\n").encode()


def pack(members: Members, *, streamed: bool = False) -> bytes:
    buffer = Pipe() if streamed else io.BytesIO()
    with warnings.catch_warnings(), zipfile.ZipFile(buffer, "w") as archive:
        warnings.filterwarnings("ignore", "Duplicate name")
        for path, data in members:
            info = zipfile.ZipInfo(path, (2020, 1, 1, 0, 0, 0))
            info.external_attr = 0o100644 << 16
            archive.writestr(info, data, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def extension(*flags: str, link: bytes | None = None, **source: str) -> bytes:
    stripped = () if "-g" in flags else ("-s",)
    return binaries.extension(*flags, *stripped, link=(link,) if link else (), **source)


def pure_wheel() -> Wheel:
    files = {
        "demo_pkg/__init__.py": b"from demo_pkg.core.greeting import greet\n",
        "demo_pkg/cli.py": b"def main():\n    print('demo')\n",
        "demo_pkg/core/__init__.py": b'"""Core code."""\n',
        "demo_pkg/core/greeting.py": b"def greet():\n    return 'hello'\n",
        f"{DIST_INFO}/entry_points.txt": b"[console_scripts]\ndemo = demo_pkg.cli:main\n",
        f"{DIST_INFO}/licenses/LICENSE": b"Placeholder licence text.\n",
        METADATA: METADATA_TEXT,
    }
    return Wheel("", files).retag("py3-none-any")


def native_wheel(binary: bytes, path: str = EXTENSION) -> Wheel:
    python = "cp39-abi3" if path == ABI3_EXTENSION else f"{CPYTHON}-{CPYTHON}"
    wheel = pure_wheel().retag(f"{python}-{MANYLINUX}").add(path, binary)
    return wheel.edit("demo_pkg/__init__.py", "greet\n", "greet\nfrom demo_pkg import _native\n")


def good_cases() -> Iterator[Case]:
    yield Case("good-pure", "No defect: pure Python.", pure_wheel())
    yield Case("good-native", "No defect: a C extension.", native_wheel(extension()))
    abi3 = native_wheel(extension("-DPy_LIMITED_API=0x03090000"), ABI3_EXTENSION)
    yield Case("good-abi3", "No defect: a stable-ABI C extension.", abi3)


def metadata_cases() -> Iterator[Case]:
    pure, native = pure_wheel(), native_wheel(extension())
    yield Case(
        "name-not-normalised",
        "The file name keeps the capitals of the project name.",
        pure.restem("Demo_Pkg-1.0.0"),
    )
    yield Case(
        "version-mismatch",
        "A release candidate was promoted by renaming; METADATA still says rc1.",
        pure.edit(METADATA, "Version: 1.0.0", "Version: 1.0.0rc1"),
    )
    yield Case(
        "local-version",
        "A build from a dirty checkout has a local version, which PyPI refuses.",
        pure.edit(METADATA, "Version: 1.0.0", "Version: 1.0.0+dirty").restem("demo_pkg-1.0.0+dirty"),
    )
    yield Case(
        "direct-url-dependency",
        "An extra depends on a URL, which PyPI refuses.",
        pure.edit(METADATA, "pytest>=8;", "pytest @ https://example.invalid/pytest.zip ;"),
    )
    yield Case(
        "invalid-requirement",
        "Requires-Dist has a wildcard after >=.",
        pure.edit(METADATA, "pytest>=8", "pytest>=8.*"),
    )
    yield Case(
        "unknown-classifier",
        "A classifier is misspelt.",
        pure.edit(METADATA, "Programming Language", "Programing Language"),
    )
    yield Case(
        "readme-does-not-render",
        "The description has a reStructuredText link with no target.",
        pure.edit(METADATA, "\nA small package.", "\nSee `the guide`_."),
    )
    yield Case(
        "licence-file-missing",
        "License-File names a file that is not in the wheel.",
        pure.drop(f"{DIST_INFO}/licenses/"),
    )
    yield Case(
        "requires-python-excludes-tag",
        "Requires-Python rules out the only Python the tag allows.",
        native.edit(METADATA, ">=3.9", f">=3.{MINOR + 1}"),
    )
    yield Case(
        "entry-point-target-missing",
        "A console script points at a module that is not in the wheel.",
        pure.drop("demo_pkg/cli.py"),
    )
    yield Case(
        "stale-wheel-tag",
        "The file was renamed to manylinux; WHEEL still says linux_x86_64.",
        native.add(WHEEL, wheel_file(f"{CPYTHON}-{CPYTHON}-linux_x86_64")),
    )
    yield Case(
        "wheel-blank-line",
        "A blank line in WHEEL hides the Tag lines from header parsers.",
        pure.edit(WHEEL, "Tag:", "\nTag:"),
    )


def archive_cases() -> Iterator[Case]:
    pure = pure_wheel()
    members = pure.members()
    edited = pure.edit("demo_pkg/cli.py", "demo", "dem0").members()
    extra = ("demo_pkg/_version.py", b"VERSION = '1.0.0'\n")
    longer = pure.add(*extra).members()
    whole = pack(members)
    archives = [
        (
            "record-stale-hash",
            "A file was edited after RECORD was written.",
            pack([*edited[:-1], members[-1]]),
        ),
        (
            "record-omits-file",
            "A file was added after RECORD was written.",
            pack([extra, *members]),
        ),
        (
            "record-lists-absent-file",
            "A file was removed after RECORD was written.",
            pack([*members[:-1], longer[-1]]),
        ),
        (
            "zip-duplicate-member",
            "The same file was appended to the archive twice.",
            pack([members[0], *members]),
        ),
        (
            "zip-data-descriptors",
            "The archive was written to a pipe; PyPI refuses its data descriptors.",
            pack(members, streamed=True),
        ),
        ("zip-truncated", "The copy was interrupted half way.", whole[: len(whole) // 2]),
    ]
    for name, description, archive in archives:
        yield Case(name, description, pure, archive)


def content_cases() -> Iterator[Case]:
    pure = pure_wheel()
    yield Case(
        "bytecode-included",
        "A __pycache__ file from the build tree was packed.",
        pure.add(f"demo_pkg/__pycache__/cli.cpython-3{MINOR}.pyc", bytes(16)),
    )
    yield Case(
        "top-level-tests",
        "The tests folder installs as a top-level package.",
        pure.add("tests/test_demo.py", b"def test_demo():\n    pass\n"),
    )
    yield Case(
        "subpackage-missing",
        "A subpackage that the package imports was left out.",
        pure.drop("demo_pkg/core/"),
    )
    yield Case(
        "no-code",
        "Package discovery found nothing; only metadata was packed.",
        pure.drop("demo_pkg/"),
    )
    yield Case(
        "case-collision",
        "Two paths differ only in case and collide on macOS and Windows.",
        pure.add("demo_pkg/CLI.py", b"OLD = True\n"),
    )
    yield Case(
        "desktop-litter",
        "A .DS_Store file was packed.",
        pure.add("demo_pkg/.DS_Store", b"litter"),
    )


def binary_cases() -> Iterator[Case]:
    binary = extension()
    native = native_wheel(binary)
    helper = library("libhelper.so.1")
    stale_rpath = extension("-Wl,-rpath,/build/demo/lib", head="int helper(void);", value="helper()", link=helper)
    yield Case(
        "unrepaired-linux-tag",
        "The repair step was skipped; PyPI refuses linux_x86_64.",
        native.retag(f"{CPYTHON}-{CPYTHON}-linux_x86_64"),
    )
    yield Case(
        "glibc-too-new",
        "Tagged for glibc 2.17 but needs a glibc 2.26 symbol.",
        native_wheel(extension(value="reallocarray(NULL, 1, 1)")),
    )
    yield Case(
        "library-not-bundled",
        "Needs libgomp, which the build machine has and the wheel does not.",
        native_wheel(extension("-lgomp", head="#include <omp.h>", value="omp_get_num_procs()")),
    )
    yield Case(
        "rpath-points-at-build-tree",
        "A library is bundled, but the search path still names the build folder.",
        native_wheel(stale_rpath).add("demo_pkg/libhelper.so.1", helper),
    )
    yield Case(
        "wrong-architecture",
        "An x86_64 wheel holds an extension whose header says aarch64.",
        native_wheel(relabelled(binary)),
    )
    yield Case(
        "wrong-python-suffix",
        "The extension is named for another CPython than the tag.",
        native.move(f"cpython-3{MINOR}", f"cpython-3{MINOR - 1}"),
    )
    yield Case(
        "binary-in-any-wheel",
        "A wheel tagged py3-none-any holds a C extension.",
        native.retag("py3-none-any"),
    )
    yield Case(
        "binary-in-purelib",
        "The package and its extension sit under .data/purelib.",
        native.move("demo_pkg/", "demo_pkg-1.0.0.data/purelib/demo_pkg/"),
    )
    yield Case(
        "executable-stack",
        "The extension asks for an executable stack, which glibc 2.41 refuses to load.",
        native_wheel(extension("-Wl,-z,execstack")),
    )
    yield Case(
        "needs-x86-64-v3",
        "The extension is marked as needing x86-64-v3 instructions.",
        native_wheel(extension("-march=x86-64-v3", "-mneeded")),
    )
    yield Case(
        "links-libpython",
        "The extension links libpython, which many interpreters do not have.",
        native_wheel(extension(link=library(f"libpython3.{MINOR}.so.1.0"))),
    )
    yield Case(
        "abi3-violation",
        "An abi3 extension calls a function outside the stable ABI.",
        native_wheel(extension(value="PyUnicode_New(0, 0)"), ABI3_EXTENSION),
    )
    yield Case(
        "debug-symbols",
        "The extension still has its debug sections.",
        native_wheel(extension("-g")),
    )


def all_cases() -> list[Case]:
    return [
        case for group in (good_cases, metadata_cases, archive_cases, content_cases, binary_cases) for case in group()
    ]
