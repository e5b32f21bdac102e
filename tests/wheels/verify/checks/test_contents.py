"""What a wheel's own source shows to be missing from it."""

import pytest

from tests.support.defects import pure_wheel

PURE, MODULE = pure_wheel(), "demo_pkg/core/loading.py"
SCHEMA = "demo_pkg/core/schema.json"


@pytest.mark.parametrize(
    ("source", "path"),
    [
        ("open(os.path.join(os.path.dirname(os.path.abspath(__file__)), 'schema.json'))", SCHEMA),
        ("HERE = Path(__file__).resolve().parent\ndef load():\n    return (HERE / 'schema.json').read_text()", SCHEMA),
        ("def load():\n    return Path(__file__).with_name('schema.json').read_text()", SCHEMA),
        ("import importlib.resources\nPATH = importlib.resources.files('demo_pkg.core') / 'schema.json'", SCHEMA),
        ("import pkgutil\nDATA = pkgutil.get_data(__name__, '../a/b.csv')", "demo_pkg/a/b.csv"),
        ("open(join(\n    dirname(dirname(__file__)),\n    'VERSION',\n))", "demo_pkg/VERSION"),
        ("TABLES = Path(__file__).parent / 'data'", "demo_pkg/core/data"),
        ("LOADER = jinja2.PackageLoader('demo_pkg')", "demo_pkg/templates/"),
        ("class Widget:\n    template_name = 'demo_pkg/input.html'", "demo_pkg/input.html"),
    ],
)
def test_a_file_that_the_code_reads_must_be_packed(expect, source, path):
    wheel = PURE.add(MODULE, source.encode())
    expect(wheel, f"warning data-missing reads {path},")
    expect(wheel.add(f"{path}page.txt" if path.endswith("/") else path, b""))


@pytest.mark.parametrize(
    "source",
    [
        "def load():\n    path = Path(__file__).parent / 'local.ini'\n    return path.exists()",
        "try:\n    open(join(dirname(__file__), 'built.json'))\nexcept OSError:\n    pass",
        "def save():\n    open(join(dirname(__file__), 'cache.json'), 'w')",
        "README = Path(__file__).parent.parent.parent / 'other' / 'notes.txt'",
        "if __name__ == '__main__':\n    open(join(dirname(__file__), 'input.txt'))",
        "'''For example: open(join(dirname(__file__), 'schema.json'))'''",
        "HERE = dirname(__file__)\ndef load(HERE):\n    open(join(HERE, 'schema.json'))",
        "LIBRARY = join(dirname(__file__), 'native.dll')",
        "template_name = 'admin/base.html'",
        "PATH = Path(__file__)" + " / 'a.txt'" * 2000 + " /",
    ],
)
def test_a_file_that_the_code_can_do_without_is_no_fault(expect, source):
    expect(PURE.add(MODULE, source.encode()))


@pytest.mark.parametrize("member", ["demo_pkg/__main__.py", "demo_pkg/cli.py"])
def test_a_main_block_must_call_something_that_exists(expect, member):
    source = "import sys\ndef main(): ...\nif __name__ == '__main__':\n    sys.exit({}(len(sys.argv)))\n"
    expect(PURE.add(member, source.format("main").encode()))
    expect(PURE.add(member, source.format("run").encode()), "warning main-broken run is not defined")
    expect(PURE.add(member, b"from os import *\n" + source.format("run").encode()))


def test_a_package_with_only_a_version_has_lost_its_modules(expect):
    hollow = PURE.drop("demo_pkg/").drop("demo_pkg-1.0.0.dist-info/entry_points")
    expect(hollow.add("demo_pkg/__init__.py", b"'''Demo.'''\n__version__ = '1.0'\n"), "warning no-code a version")
    expect(hollow.add("demo_pkg/__init__.py", b"__version__ = '1.0'\nANSWER = 42\n"))
