"""Command-line values that become core types."""

from collections.abc import Callable

import click

from wheellock.core.platform import Platform
from wheellock.core.python import Python
from wheellock.core.sizes import Size


def _parsed(name: str, parse: Callable[[str], object]) -> Callable[[object], object]:
    def convert(value: object) -> object:
        try:
            return parse(str(value))
        except ValueError as problem:
            raise click.BadParameter(str(problem)) from None

    convert.__name__ = name
    return convert


PYTHON = _parsed("X.Y", Python.parse)
PLATFORM = _parsed("platform", Platform.parse)
SIZE = _parsed("size", Size.parse)
