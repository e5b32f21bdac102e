"""Steps and shell branches that each run for one Python, so that a new one gets none of them."""

import re
from collections.abc import Iterator

from wheellock.core.python import Python
from wheellock.pythons.edit.rules.followers import scope
from wheellock.pythons.reading.document import Document
from wheellock.pythons.sites.model import Role
from wheellock.pythons.sites.place import Use
from wheellock.pythons.syntax.tree import Kind

_IS_EQUAL_OR_AMONG = r"""(==|\s=|-eq)\s*["']?(py|cp)?$|contains\((fromJSON\()?'[\[\d."t, ]*$|startsWith\([^()]*'$"""


def is_last_branch(document: Document, use: Use, inner: Python, new: Python) -> bool:
    """Whether its job or script tests for this Python and the ``inner`` one, and never for the ``new`` one."""
    if not _tests_for_its_python(use):
        return False
    tested = {one.python for one in _tests_beside(document, use, inner, new)}
    return inner in tested and new not in tested


def pythons_of_closed_chain(document: Document, use: Use) -> set[Python]:
    """Those of the if and elif arms that the mention is among, if there is no else for any other."""
    chain = next((node for node in reversed(use.place.nodes) if node.kind is Kind.LIST), None)
    if not chain or not _tests_for_its_python(use) or "elif" not in chain.separator:
        return set()
    is_open = re.compile(r"\s*else\b").match(document.text, chain.end)
    return set() if is_open else {one.python for one in document.source.index.within(chain)}


def _tests_beside(document: Document, use: Use, *pythons: Python) -> Iterator[Use]:
    return (one for one in document.uses(*pythons) if scope(one) is scope(use) and _tests_for_its_python(one))


def _tests_for_its_python(use: Use) -> bool:
    return use.site.role in (Role.CONDITION, Role.CASE) and use.place.follows(_IS_EQUAL_OR_AMONG)
