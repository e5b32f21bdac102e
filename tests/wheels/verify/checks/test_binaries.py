"""The checks of binaries, for each system."""

import pytest

from tests.support.binaries import CPYTHON, library, program, relabelled, runpath
from tests.support.defects import ABI3_EXTENSION, EXTENSION, METADATA, WHEEL, extension, native_wheel, pure_wheel
from tests.support.foreign import fat, macho, pe

PURE = pure_wheel()
DARWIN = "demo_pkg/_native.cpython-312-darwin.so"
PYD = "demo_pkg/_native.cp312-win_amd64.pyd"


def mac(binary, tag="11_0_arm64"):
    return PURE.retag(f"cp312-cp312-macosx_{tag}").add(DARWIN, binary)


def windows(binary):
    return PURE.retag("cp312-cp312-win_amd64").add(PYD, binary)


class TestLinux:
    def test_a_library_that_is_excluded_on_purpose_is_no_fault(self, expect):
        wheel = native_wheel(extension(link=library("libcuda.so.1")))
        expect(wheel, "error library-missing libcuda.so.1")
        expect(wheel, exclude=("libcuda.so.*",))

    def test_a_search_path_into_a_dependency_is_only_a_warning(self, expect):
        wheel = native_wheel(extension(runpath("$ORIGIN/../vendor/blas/lib"), link=library("libblas.so.1")))
        expect(wheel, "error library-missing libblas")
        expect(
            wheel.edit(METADATA, "Summary", "Requires-Dist: vendor-blas\nSummary"), "warning library-missing libblas"
        )

    def test_a_dependency_with_a_like_name_excuses_nothing(self, expect):
        wheel = native_wheel(extension(runpath("$ORIGIN/lib:$ORIGIN/../demo_pkg.libs"), link=library("libblas.so.1")))
        expect(wheel.edit(METADATA, "Summary", "Requires-Dist: demo-io\nSummary"), "error library-missing libblas")

    @pytest.mark.parametrize(
        ("requirement", "severity"), [("blas", "warning"), ("vendor.blas", "warning"), ("bla", "error")]
    )
    def test_a_binary_that_is_built_against_a_dependency(self, expect, requirement, severity):
        wheel = native_wheel(extension("-lgomp", link=library("libblas_cpu.so")))
        wheel = wheel.edit(METADATA, "Summary", f"Requires-Dist: {requirement}\nSummary")
        expect(wheel, f"{severity} library-missing libgomp")

    @pytest.mark.parametrize(
        ("source", "severity"),
        [
            ("try:\n from . import _native\nexcept ImportError:\n pass", "warning"),
            ("def f():\n try:\n  import demo_pkg._native\n except (OSError, Exception):\n  pass", "warning"),
            ("try:\n from . import _native\nexcept ImportError:\n raise SystemExit('build it')", "error"),
            ("try:\n from . import _native\nexcept KeyError:\n pass", "error"),
            ("try:\n import other\nexcept ImportError:\n from ._native import answer", "error"),
            ("try:\n from . import _native\nexcept:\n pass\nfrom ._native import answer", "error"),
            ("", "error"),
        ],
    )
    def test_an_extension_that_the_package_can_do_without(self, expect, source, severity):
        wheel = native_wheel(extension(link=library("libpool.so.1"))).add("demo_pkg/__init__.py", source.encode())
        expect(wheel, f"{severity} library-missing libpool")

    def test_a_library_that_another_file_has_loaded(self, expect):
        helper = library("libhelper.so.1")
        wheel = native_wheel(extension(link=helper)).add("demo_pkg/lib/libhelper.so.1", helper)
        expect(wheel, "error library-unreachable libhelper")
        wheel = wheel.add("demo_pkg/_first.so", extension(runpath("$ORIGIN/lib"), name="_first", link=helper))
        expect(wheel, "warning library-unreachable once another file")
        tool = program("int main() {}", "-s", link=(helper,))
        wheel = wheel.drop(EXTENSION).add("demo_pkg/tool", tool).retag("py3-none-manylinux_2_34_x86_64")
        expect(wheel, "error library-unreachable demo_pkg/tool", ignore=("not-executable",))

    def test_builds_that_the_package_chooses_among(self, expect):
        wheel = native_wheel(extension()).move("_native.", "_native.one.")
        expect(wheel, "error extension-suffix _native.one")
        expect(wheel.add(EXTENSION.replace("_native", "_native.two"), extension()), "warning extension-suffix two")

    @pytest.mark.parametrize(
        ("stated", "severity"),
        [
            (f"{CPYTHON}-{CPYTHON}-linux_x86_64", "warning"),
            ("py3-none-any", "warning"),
            (f"{CPYTHON}-{CPYTHON}-linux_aarch64", "error"),
            ("cp36-cp36m-linux_x86_64", "error"),
        ],
    )
    def test_a_stale_tag_is_an_error_where_pip_check_would_fail(self, expect, stated, severity):
        wheel = native_wheel(extension()).add(WHEEL, f"Wheel-Version: 1.0\nTag: {stated}\n".encode())
        expect(wheel, f"{severity} wheel-tags {stated}")

    def test_each_claimed_tag_must_be_true(self, expect):
        tags = f"{CPYTHON}-{CPYTHON}-manylinux_2_28_x86_64"
        wheel = native_wheel(extension(value="reallocarray(NULL, 1, 1)"))
        expect(wheel.retag(tags))
        expect(wheel.retag(f"{tags}.manylinux2014_x86_64"), "error symbol-too-new GLIBC_2.26")
        expect(wheel.retag(f"{tags}.musllinux_1_2_x86_64"), "error wrong-libc glibc", "error extension-suffix musl")

    def test_a_plain_linux_wheel_must_still_find_its_own_libraries(self, expect):
        helper = library("libhelper.so.1")
        wheel = native_wheel(extension(link=helper)).retag(f"{CPYTHON}-{CPYTHON}-linux_x86_64")
        expect(wheel, pypi=False)
        expect(wheel.add("demo_pkg/libhelper.so.1", helper), "error library-unreachable libhelper", pypi=False)

    def test_a_cross_build_with_the_suffix_of_the_host(self, expect):
        wheel = native_wheel(relabelled(extension("-nostdlib"))).retag(f"{CPYTHON}-{CPYTHON}-manylinux_2_17_aarch64")
        expect(wheel, "error extension-suffix x86_64")
        expect(wheel.move("x86_64", "aarch64"))

    def test_a_stale_extension_beside_the_right_one(self, expect):
        stale = "demo_pkg/_native.cpython-38-x86_64-linux-gnu.so"
        expect(native_wheel(extension()).add(stale, extension()), "warning extension-suffix cpython-38")

    def test_abi3(self, expect):
        late = native_wheel(extension(value="PyType_GetName(NULL)"), ABI3_EXTENSION)
        expect(late, "error abi3 PyType_GetName (3.11)")
        expect(late.edit(METADATA, ">=3.9", ">=3.11"))
        expect(late.move(ABI3_EXTENSION, EXTENSION), "error extension-suffix Python 3.9")

    def test_an_extension_under_another_name(self, expect):
        expect(native_wheel(extension()).move("_native.", "_fast."), "warning extension-init PyInit__fast")

    @pytest.mark.parametrize("content", [b"", b"version 1 of a pointer to a large file", None])
    def test_an_extension_that_is_no_whole_binary(self, expect, content):
        expect(native_wheel(extension()[:2000] if content is None else content), "error binary-damaged _native")

    def test_misaligned_segments(self, expect):
        binary = bytearray(extension())
        binary[64 + 56 + 16] += 8
        expect(native_wheel(bytes(binary)), "error segment-alignment _native")

    def test_a_program_may_have_an_executable_stack(self, expect):
        tool = program("int main() {}", "-s", "-Wl,-z,execstack")
        wheel = PURE.retag("py3-none-manylinux_2_34_x86_64").add("demo_pkg-1.0.0.data/scripts/tool", tool)
        expect(wheel, "warning executable-stack tool", ignore=("not-executable",))

    def test_root_is_purelib(self, expect):
        expect(native_wheel(extension()).edit(WHEEL, "false", "true"), "warning binary-in-purelib Root-Is-Purelib")


class TestMacos:
    @pytest.mark.parametrize(
        ("binary", "earned"),
        [
            (macho("x86_64", (10, 13)), "macosx_10_13_x86_64"),
            (macho("arm64", (10, 16)), "macosx_11_0_arm64"),
            (macho("arm64", (14, 2)), "macosx_14_0_arm64"),
            (fat(macho("x86_64", (10, 9)), macho("arm64", (11, 0))), "macosx_10_9_universal2"),
            (fat(macho("x86_64", (10, 9)), macho("arm64", (12, 0))), "macosx_12_0_universal2"),
        ],
        ids=lambda value: value if isinstance(value, str) else "",
    )
    def test_the_earned_tag_is_true(self, verified, binary, earned):
        assert verified(mac(binary)).earned_tag == earned
        assert verified(mac(binary, earned.removeprefix("macosx_"))).ok

    def test_architectures_and_minimum_version(self, expect):
        expect(mac(macho("x86_64", (10, 9)), "10_9_universal2"), "error wrong-architecture arm64")
        expect(mac(macho(platform=2)), "error wrong-architecture iOS")
        expect(mac(macho()).add("demo_pkg/libz.dylib", macho("arm64", (14, 0))), "error macos-too-new macOS 14.0")
        expect(mac(macho("arm64", (11, 3))), "warning macos-minor-version 11.3")

    def test_libraries_outside_the_wheel_and_the_system(self, expect):
        wheel = mac(
            macho(needs=["/usr/lib/libc++.1.dylib", "/opt/homebrew/lib/libomp.dylib"], weak=["/opt/libw.dylib"])
        )
        expect(wheel, "error library-missing /opt/homebrew/lib/libomp.dylib")
        expect(wheel, exclude=("libomp*",))
        expect(wheel.add("demo_pkg/libomp.dylib", macho()), "error library-unreachable demo_pkg/libomp.dylib")
        expect(
            mac(macho(needs=["/Library/Frameworks/Python.framework/Python"])), "error links-libpython Python.framework"
        )

    def test_a_library_inherits_the_search_path_of_what_loads_it(self, expect):
        wheel = mac(macho(needs=["@rpath/liba.dylib"], rpaths=["@loader_path/lib"]))
        wheel = wheel.add("demo_pkg/lib/liba.dylib", macho(needs=["@rpath/libb.dylib", "@loader_path/../libc.dylib"]))
        expect(wheel.add("demo_pkg/lib/libb.dylib", macho()).add("demo_pkg/libc.dylib", macho()))
        expect(wheel.add("demo_pkg/libc.dylib", macho()), "error library-missing libb.dylib")

    def test_abi3(self, expect):
        binary = macho(imports=["PyUnicode_New", "PyList_New"], exports=["PyInit__native"])
        expect(PURE.retag("cp39-abi3-macosx_11_0_arm64").add(ABI3_EXTENSION, binary), "error abi3 uses PyUnicode_New,")


class TestWindows:
    def test_dlls(self, expect):
        supplied = ["KERNEL32.dll", "api-ms-win-crt-heap-l1-1-0.dll", "VCRUNTIME140.dll", "python312.dll"]
        wheel = windows(pe(needs=[*supplied, "libstdc++-6.dll"]))
        expect(wheel, "error library-missing libstdc++-6.dll")
        expect(wheel, exclude=("LIBSTDC*",))
        expect(wheel.add("demo_pkg/LibStdC++-6.DLL", pe()))
        expect(windows(pe(needs=["MSVCP140.dll"])), "warning msvc-runtime MSVCP140.dll")
        expect(windows(pe(needs=["MSVCP140D.dll"])), "error library-missing MSVCP140D.dll")

    def test_machine_type(self, expect, verified):
        expect(windows(pe("x86")), "error wrong-architecture x86")
        assert verified(windows(pe("x86"))).earned_tag == "win32"
        expect(windows(pe()).add("demo_pkg/helper.dll", pe("arm64")), "error wrong-architecture helper.dll")
        expect(
            windows(pe(needs=["zlib32.dll"])).add("demo_pkg/zlib32.dll", pe("x86")), "error wrong-architecture zlib32"
        )

    def test_what_is_emulated_or_chosen_at_run_time_is_no_fault(self, expect):
        expect(windows(pe()).add("demo_pkg/tool.exe", pe("x86", program=True)).add("demo_pkg/hook_x86.dll", pe("x86")))

    def test_the_dll_of_another_python(self, expect):
        expect(windows(pe(needs=["python311.dll"])), "error python-dll python311.dll")
        abi3 = PURE.retag("cp39-abi3-win_amd64")
        expect(abi3.add("demo_pkg/_native.pyd", pe(needs=["python39.dll"])), "error python-dll Python 3.10")
        expect(abi3.add("demo_pkg/_native.pyd", pe(needs=["python3.dll"], imports=["PyList_New"])))


class TestAcrossSystems:
    def test_binaries_of_another_system(self, expect):
        wheel = PURE.retag("py3-none-win_amd64").add("demo_pkg/libcore.dylib", macho())
        expect(wheel, "error wrong-system libcore.dylib")
        expect(wheel.add("demo_pkg/core.dll", pe()))

    def test_what_a_pure_wheel_may_carry(self, expect, verified):
        wheel = PURE.add("demo_pkg/launcher.exe", pe(program=True))
        expect(wheel)
        expect(wheel.add("demo_pkg/libcore.dylib", macho()), "warning wrong-system libcore.dylib")
        wheel = wheel.add("demo_pkg/libcore.dylib", macho()).add("demo_pkg/core.dll", pe())
        expect(wheel)
        assert verified(wheel).earned_tag == "any"

    def test_binaries_that_cannot_be_judged_are_not_called_good(self, verified):
        result = verified(PURE.retag("py3-none-android_24_x86_64").add("demo_pkg/liba.so", library("liba.so")))
        assert [check.name for check in result.checks if check.status == "skipped"] == ["platform", "extensions"]
        assert result.earned_tag is None


def test_apple_silicon_has_no_tag_below_macos_11(expect):
    expect(PURE.retag("py3-none-macosx_10_9_arm64"), "error tag-unusable macosx_11_0_arm64")
