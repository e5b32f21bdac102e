"""Runs Python in the environment under test, and reads how it ended."""

import os
import re
import signal
from collections.abc import Sequence
from pathlib import Path

from wheellock.core.secrets import redact
from wheellock.system.environments import Environment
from wheellock.system.process import Completed, run
from wheellock.system.uv import clean_environment
from wheellock.wheels.model.wheel import Wheel
from wheellock.wheels.verify.live.dlls import absent_dlls

# The last line tells a finished import from a module that called exit(0) half way.
_LOADED = "wheellock: loaded"
_LOAD = f"""
import os, sys
module, *attributes = sys.argv[1:]
del sys.argv[1:]
target = __import__(module, fromlist=attributes[:1] or ["__name__"])
for attribute in attributes:
    target = getattr(target, attribute)
if attributes and not callable(target):
    sys.exit("TypeError: %s is not callable" % ".".join(attributes))
os.write(1, b"{_LOADED}")
"""
_LOAD_EACH = f"""
import os, sys
modules = sys.argv[1:]
del sys.argv[1:]
for module in modules:
    __import__(module)
os.write(1, b"{_LOADED}")
"""
# A Django app may read the settings, or define models, as it is imported. Its users always have a project around it.
_DJANGO_PROJECT = """
import django.conf
django.conf.settings.configure(
    SECRET_KEY="wheellock",
    INSTALLED_APPS=["django.contrib.auth", "django.contrib.contenttypes"],
)
django.setup()
"""
_WANTS_DJANGO_PROJECT = re.compile(
    r"django\.core\.exceptions\.(?:ImproperlyConfigured|AppRegistryNotReady)|INSTALLED_APPS"
)
_MISSING_MODULE = re.compile(r"No module named '([\w.]+)")
_OWN_FRAME = re.compile(r'(?m)^  File "<string>", line \d+, in <module>\n(?:    .*\n)*')
_MISSING_LIBRARY = re.compile(
    r"""
      (\S+) :\ cannot\ open\ shared\ object    # glibc
    | loading\ shared\ library\ (\S+) :        # musl
    | not\ loaded:\ '? ([^\s']+)               # macOS
    """,
    re.VERBOSE,
)
_EXCEPTION = re.compile(
    r"""
      ^ [\w.]+ (?: Error | Exception | Exit ) \b .*
    | ^ (?: \w+ \. )+ [A-Z]\w+ : \  .*           # A library's own, of any name.
    """,
    re.VERBOSE | re.MULTILINE,
)
_LONGEST_LINE = 500


class Ending:
    """How one process ended. Its output names files from site-packages on, so it reads alike in every environment."""

    def __init__(self, done: Completed, environment: Environment, wheel: Wheel) -> None:
        self.done, self._wheel = done, wheel
        roots = "|".join(map(re.escape, {str(environment.root), os.path.realpath(environment.root)}))
        self._site_packages = re.compile(rf"(?:{roots})[/\\]\S*?site-packages[/\\]")
        self.output = self._tidy(_OWN_FRAME.sub("", done.output.replace(_LOADED, "")))

    @property
    def loaded(self) -> bool:
        return self.done.ok and _LOADED in self.done.stdout

    @property
    def missing_modules(self) -> list[str]:
        """By their top-level names."""
        return [name.partition(".")[0] for name in _MISSING_MODULE.findall(self.output)]

    @property
    def static_causes(self) -> list[str]:
        """How the static checks name this failure, if they have found it."""
        return ["syntax-too-new"] if "SyntaxError" in str(self) else _MISSING_MODULE.findall(str(self))

    @property
    def missing_libraries(self) -> list[str]:
        named = ["".join(groups).rpartition("/")[2] for groups in _MISSING_LIBRARY.findall(self.output)]
        return named or absent_dlls(self._wheel.scan, self.output)

    @property
    def wants_django_project(self) -> bool:
        return not self.loaded and _WANTS_DJANGO_PROJECT.search(str(self)) is not None

    def __str__(self) -> str:
        if self.done.timed_out:
            return f"hung: it timed out at the time limit of {self._wheel.settings.timeout:g} s"
        if self.done.status < 0:
            return f"crashed with {_signal_name(-self.done.status)}"
        if self.done.ending:
            return f"crashed with {self.done.ending}"
        errors = self._tidy(self.done.stderr)
        if exceptions := _EXCEPTION.findall(errors):
            return f"failed: {exceptions[-1][:_LONGEST_LINE]}"
        last_words = errors.rpartition("\n")[2].strip()[:_LONGEST_LINE]
        return f"ended the process with status {self.done.status}" + (f": {last_words}" if last_words else "")

    def _tidy(self, text: str) -> str:
        return self._site_packages.sub("", redact(text)).strip()


class Probe:
    """The environment's Python, started in an empty folder so that nothing is imported from a source tree."""

    def __init__(self, wheel: Wheel, environment: Environment, folder: Path) -> None:
        self._wheel, self._environment, self.folder = wheel, environment, folder
        self.variables = clean_environment() | {
            "PATH": os.pathsep.join([str(environment.scripts), *os.get_exec_path()]),
            "VIRTUAL_ENV": str(environment.root),
            "WHEEL": os.path.abspath(wheel.path),
            "TF_WHEEL": os.path.abspath(wheel.path),
        }

    def run(self, code: str, *arguments: str) -> Ending:
        command = [str(self._environment.python), "-I", "-X", "faulthandler", "-X", "utf8", "-c", code, *arguments]
        done = run(command, cwd=self.folder, env=self.variables, timeout=self._wheel.settings.timeout)
        return Ending(done, self._environment, self._wheel)

    def load(self, module: str, *attributes: str) -> Ending:
        """Import a module, and reach a function in it without calling it."""
        return self._load(_LOAD, module, *attributes)

    def load_each(self, modules: Sequence[str]) -> Ending:
        return self._load(_LOAD_EACH, *modules)

    def _load(self, code: str, *arguments: str) -> Ending:
        ending = self.run(code, *arguments)
        return self.run(_DJANGO_PROJECT + code, *arguments) if ending.wants_django_project else ending


def _signal_name(number: int) -> str:
    name = next((f"{known.name}, " for known in signal.Signals if known == number), "")
    return f"{name}signal {number} ({signal.strsignal(number)})"
