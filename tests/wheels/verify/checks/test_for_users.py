"""Faults that show only on a user's machine: another Python, another loader, another installer."""

import zipfile

import pytest

from tests.support.binaries import program
from tests.support.defects import METADATA, pure_wheel
from tests.support.dists import build_wheel
from tests.support.foreign import fat, macho, pe
from tests.wheels.verify.checks.test_binaries import PYD, mac, windows
from wheellock.core.config.wheels import WheelSettings
from wheellock.core.progress import Progress
from wheellock.wheels.verify.static import verify_statically

PURE, INIT = pure_wheel(), "demo_pkg/__init__.py"


def with_module(source, floor, importer="from . import new"):
    return PURE.edit(METADATA, ">=3.9", floor).add(INIT, importer.encode()).add("demo_pkg/new.py", source.encode())


class TestSyntax:
    @pytest.mark.parametrize(
        ("source", "first"),
        [
            ("(x := 1)", 8),
            ("match 1:\n    case 1: pass", 10),
            ("try: pass\nexcept* OSError: pass", 11),
            ("type A = int", 12),
            ('f"{"nested"}"', 12),
            ("class A[T = int]: pass", 13),
            ('t"template"', 14),
        ],
    )
    def test_it_needs_the_python_that_brought_it(self, expect, source, first):
        expect(with_module(source, f">=3.{first}"))
        expect(with_module(source, f">=3.{first - 1}"), "error syntax-too-new demo_pkg/new.py")

    @pytest.mark.parametrize(
        ("importer", "member", "severity"),
        [
            ("import sys\nif sys.version_info >= (3, 12):\n    from . import new", "new.py", "warning"),
            ("try:\n    from . import new\nexcept SyntaxError:\n    pass", "new.py", "warning"),
            ("", "_new.py", "warning"),
            ("", "py312.py", "warning"),
            ("", "new.py", "error"),
            ("def f(): from .inner import new", "inner/new.py", "error"),
        ],
    )
    def test_a_module_that_is_not_always_imported(self, expect, importer, member, severity):
        wheel = with_module("", ">=3.9", importer).add(f"demo_pkg/{member}", b"type A = int")
        expect(wheel, f"{severity} syntax-too-new admits 3.9")

    def test_a_script_is_parsed_too(self, verified):
        wheel = PURE.add("demo_pkg-1.0.0.data/scripts/run", b"#!python\ntype A = int")
        assert "syntax-too-new" in [finding.code for finding in verified(wheel).findings]

    def test_python_cannot_read_utf_16(self, expect):
        expect(PURE.add(INIT, "x = 1".encode("utf-16")), "error syntax-too-new no Python 3 can read")

    def test_the_tag_can_raise_the_floor(self, expect):
        expect(with_module("type A = int", ">=3.9").retag("py312-none-any"))

    def test_templates_and_test_data_need_not_parse(self, expect):
        expect(with_module("print {{ name }}", ">=3.9", "").add("demo_pkg/tests/sample.py", b"type A = int"))

    def test_other_encodings_and_line_ends_are_no_fault(self, expect):
        expect(with_module("\ufeffx = 1\r\n", ">=3.9").add("demo_pkg/old.py", b"# coding: latin-1\nx = '\xe9'\n"))


class TestOwnImports:
    def test_an_inner_module_may_be_the_one_that_imports_it(self, expect):
        wheel = with_module("from .gone.deep import a\nimport demo_pkg.gone", ">=3.9", "")
        expect(wheel, "warning module-missing new.py imports demo_pkg.gone,")

    @pytest.mark.parametrize(("dependency", "severity"), [("lib", "error"), ("demo-core", "warning")])
    def test_it_is_an_error_where_the_import_must_fail(self, expect, dependency, severity):
        wheel = with_module("import demo_pkg.gone", ">=3.9").edit(
            METADATA, "Summary", f"Requires-Dist: {dependency}\nSummary"
        )
        expect(wheel, f"{severity} module-missing demo_pkg.gone")

    def test_a_finder_of_the_top_package_may_supply_those_of_a_subpackage(self, expect):
        wheel = PURE.add(INIT, b"import sys\nsys.meta_path.append(1)\nimport demo_pkg.audio.frame")
        expect(wheel.add("demo_pkg/audio/__init__.py", b"from .frame import Frame"))

    def test_an_example_in_a_docstring_is_no_import(self, expect):
        expect(with_module('"""\nimport demo_pkg.gone\n"""', ">=3.9"))


class TestPrograms:
    @pytest.mark.parametrize(
        ("member", "content", "mode", "tag", "expected"),
        [
            ("demo-1.0.data/scripts/run", "#!python\n", 0o100755, "any", []),
            ("demo-1.0.data/scripts/run", "#!python\r\n", 0o100666, "any", ["error not-executable"]),
            ("demo-1.0.data/scripts/run", "#!/bin/sh\n", 0o755, "any", ["error not-executable"]),
            ("demo-1.0.data/data/bin/run", "#!/bin/sh\n", 0o100644, "any", ["error not-executable"]),
            ("demo-1.0.data/scripts/run", "#!python\n", 0o100666, "win32", []),
            ("demo-1.0.data/scripts/run.bat", "@echo off\n", 0o100644, "any", []),
            ("demo-1.0.data/scripts/run", "#!/usr/bin/env sh\r\n", 0o100755, "any", ["error script-interpreter"]),
            ("demo-1.0.data/scripts/run", "#!/home/ci/bin/python\n", 0o100755, "any", ["error script-interpreter"]),
            ("demo/bin/run", "#!/bin/sh\n", 0o100644, "any", ["warning not-executable"]),
            ("demo/tool", None, 0o100644, "manylinux_2_34_x86_64", ["warning not-executable"]),
            ("demo/cli.py", "#!/usr/bin/env python\n", 0o100644, "any", []),
        ],
    )
    def test_pip_must_be_able_to_start_it(self, tmp_path, member, content, mode, tag, expected):
        files = {"demo/__init__.py": "", member: content or program("int main() {}", "-s")}
        path = build_wheel(tmp_path, tag=f"py3-none-{tag}", files=files)
        with zipfile.ZipFile(path) as archive:
            entries = [(entry, archive.read(entry)) for entry in archive.infolist()]
        with zipfile.ZipFile(path, "w") as archive:
            for entry, data in entries:
                entry.external_attr = mode << 16 if entry.filename == member else entry.external_attr
                archive.writestr(entry, data)
        found = verify_statically(path, WheelSettings(), Progress(), strict=False).findings
        assert [f"{finding.severity} {finding.code}" for finding in found] == expected


class TestMacos:
    def test_signatures(self, expect):
        stale = macho(code=b"before").replace(b"before", b"after!")
        expect(mac(stale), "error signature-invalid does not match its arm64")
        expect(mac(macho(signed=False)), "error signature-invalid no code signature")
        expect(mac(fat(macho("x86_64"), stale), "11_0_x86_64"), "warning signature-invalid arm64")
        expect(mac(macho("x86_64", signed=False), "11_0_x86_64"))

    def test_a_search_path_into_the_system_finds_only_what_the_system_has(self, expect):
        expect(mac(macho(needs=["@rpath/libc++.1.dylib"], rpaths=["/usr/lib"])))
        expect(mac(macho(needs=["@rpath/libomp.dylib"], rpaths=["/usr/lib"])), "error library-missing libomp")


class TestWindows:
    APART = windows(pe(needs=["codec.dll"])).add("demo_pkg/lib/codec.dll", pe())

    @pytest.mark.parametrize(
        ("source", "expected"),
        [
            ("", ["error library-unreachable codec.dll"]),
            ("os.environ['PATH'] += 'lib'", ["error library-unreachable codec.dll"]),
            ("os.add_dll_directory(here / 'other')", ["warning library-unreachable does not name"]),
            ("os.add_dll_directory(here / 'lib')", []),
            ("    # os.add_dll_directory(here / 'lib')", ["error library-unreachable codec.dll"]),
            ("ctypes.WinDLL(find('Codec.dll'))", []),
        ],
    )
    def test_a_dll_in_another_folder_needs_code_that_leads_there(self, expect, source, expected):
        expect(self.APART.add(INIT, source.encode()), *expected)

    def test_a_virtual_environment_does_not_search_its_own_root(self, expect):
        wheel = windows(pe(needs=["codec.dll"])).add("demo_pkg-1.0.0.data/data/codec.dll", pe())
        expect(wheel, "warning library-unreachable virtual environment")

    def test_what_a_dll_needs_is_looked_for_beside_the_extension(self, expect):
        wheel = windows(pe(needs=["first.dll"])).add("demo_pkg/first.dll", pe(needs=["codec.dll"]))
        expect(wheel.add("demo_pkg/codec.dll", pe()))
        expect(wheel.add("demo_pkg/lib/codec.dll", pe()), "error library-unreachable codec.dll")

    def test_a_dll_that_many_members_need_is_one_finding(self, verified):
        wheel = PURE.retag("cp312-cp312-win_amd64")
        for number in range(5):
            wheel = wheel.add(PYD.replace("native", f"part{number}"), pe(needs=["codec.dll"]))
        [finding] = verified(wheel).findings
        assert "4 other files" in finding.message
        [finding] = verified(wheel, ignore=("library-missing:*part0*",)).findings
        assert "part1" in finding.message
        assert not verified(wheel, ignore=("library-missing:codec.dll",)).findings
