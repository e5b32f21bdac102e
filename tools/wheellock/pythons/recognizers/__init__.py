"""One recognizer for each tool. Every module in the folders below is loaded, so a new one needs no registering."""

import importlib
import pkgutil
from functools import cache

from wheellock.pythons.sites.recognizer import Recognizer


@cache
def all_recognizers() -> list[type[Recognizer]]:
    """Each module names its recognizer as RECOGNIZER."""
    found = pkgutil.walk_packages(__path__, f"{__name__}.")
    modules = (importlib.import_module(module.name) for module in found)
    return [module.RECOGNIZER for module in modules if hasattr(module, "RECOGNIZER")]
