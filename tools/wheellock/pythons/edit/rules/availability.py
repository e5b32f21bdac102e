"""Images, downloads and packages that one Python has and a later one may lack."""

import re
from itertools import islice

from wheellock.core.python import Python
from wheellock.pythons.reading.document import Document
from wheellock.pythons.recognizers.builders.docker import image_of_old_system
from wheellock.pythons.recognizers.ci.pipeline import OUTSIDE, RUNNER
from wheellock.pythons.sites.model import Role
from wheellock.pythons.sites.place import Place, Use
from wheellock.pythons.syntax.file_kinds import SCRIPT
from wheellock.pythons.syntax.tree import Kind, Node, entries, outwards

_FIRST_WITHOUT_DISTUTILS = (3, 12)
# The newest Python in each of the images for building wheels that are no longer updated.
_LAST_MINORS = {"manylinux1": 9, "manylinux2010": 10, "manylinux_2_24": 11, "musllinux_1_1": 13}
_RETIRED_IMAGE = re.compile(rf"(?:{'|'.join(_LAST_MINORS)})(?!\d)")
_IMAGE = re.compile(r"manylinux(?:\d+|_\d+_\d+)")


def what_may_not_exist(document: Document, item: Node, model: Python, python: Python) -> str | None:
    """What a copy of the item would ask for: an image, a download, a runner, a secret or a package for distutils."""
    source = document.source
    for use in map(document.use, source.index.within(item, model)):
        place = use.place
        is_download = place.mention.patch and place.follows(r"https?://\S*$")
        if use.site in (RUNNER, OUTSIDE) or is_download or is_package_of_distutils(place, python):
            return place.word()
        if is_pinned_by_digest(place):
            return "an image with this digest"
        if image := image_of_old_system(place, python):
            return image
    text = source.text[item.start : item.end]
    inherited = (source.text[leaf.target.start : leaf.target.end] for _, leaf in item.leaves() if leaf.target)
    return retired_image(text if re.search("(many|musl)linux", text) else " ".join(inherited), model, python)


def is_pinned_by_digest(place: Place) -> bool:
    """Such an image stays the same, whatever its tag says."""
    return place.precedes(r"^[^\s@]*@sha256:")


def is_package_of_distutils(place: Place, python: Python) -> bool:
    """Whether it is one such as python3.11-distutils, and this Python has none."""
    return place.after.startswith("-distutils") and python.version >= _FIRST_WITHOUT_DISTUTILS


def retired_image_of_job(use: Use, job: Node, python: Python) -> str | None:
    """The image that the mention's record builds in, or else its job, if that is the only one and lacks the Python."""
    source = use.place.source
    if use.site.role is Role.EXCLUSION or not (source.kind is SCRIPT or use.place.follows(r"\bcp$")):
        return None
    records = (item for parent, item in outwards(use.place.nodes) if parent.kind is Kind.LIST and entries(item))
    record = list(islice(records, 1))
    for unit in record if record and use.place.under(r"\bmatrix\.") else (*record, job):
        text = " ".join(source.value(leaf) for _, leaf in unit.leaves())
        if images := set(_IMAGE.findall(text)):
            return retired_image(text, use.python, python) if len(images) == 1 else None
    return None


def retired_image(text: str, old: Python, new: Python) -> str | None:
    """An image that the text names, and that has the old Python and not the new one."""
    return next((image for image in _RETIRED_IMAGE.findall(text) if old.minor <= _LAST_MINORS[image] < new.minor), None)
