"""The types of site: what a version does in the place where it stands."""

from enum import IntEnum, auto

from msgspec import Struct


class Role(IntEnum):
    """How a site follows the project's Pythons. The roles that edit least come first."""

    KEEP = auto()  # Not a statement of support: a comment, history, another product's version.
    GATE = auto()  # Compares the running Python with a version. A drop may decide it for good.
    LOOK = auto()  # Only a person can tell. It is reported when its Python is dropped.
    SUSPECT = auto()  # May be a list of Pythons, so an add reports it too.
    SKIP = auto()  # Looks like a list, and means the opposite.
    EXCLUSION = auto()  # Follows the axis of its matrix.
    CONDITION = auto()  # Moves if the pins of its job do.
    LABEL = auto()  # Describes a pin, and moves if a pin in its file does.
    CASE = auto()  # A list where it has siblings, but what it says of one Python need not hold for the next.
    SPECIFIER = auto()  # A set of versions, such as >=3.9,<3.13.
    FLOOR = auto()
    CEILING = auto()
    SUBSET = auto()  # Some Pythons, by choice. It never grows.
    CHOICE = auto()  # A list where it has siblings for consecutive Pythons, else a pin or a sample.
    LIST = auto()  # Names every Python.


class Site(Struct, frozen=True):
    """A type of place that names a Python. ``name`` starts each finding about it."""

    name: str
    role: Role
    binding: bool = False  # A check fails if it disagrees with the project's Pythons.
    threading: str = ""  # The suffix for a project's first free-threaded Python, if the site can take one.
    declares: bool = False  # It is the project's own word on its Pythons, as classifiers are.
    ships: bool = False  # It says which Pythons get a wheel.
    release_lines: bool = False  # It cannot tell 3.13t from 3.13.
    axis: bool = False  # It is an axis of a matrix, which exclusions and conditions refer to.
    environments: bool = False  # It is a list of environments, in which py{39,310} stands for two.
    selectors: bool = False  # It is a list of patterns for builds, such as cp39-win*.
    spaced: bool = False  # It is a list of words, even where it has only one.
    range_end: bool = False  # It is one end of a range, as in py3{9-12}.
    exclusive: bool = False  # It is a ceiling that leaves out the Python that it names, however it is written.
    limits: bool = False  # It is a ceiling that may or may not leave out the Python that it names.
    lags: bool = False  # It is a floor that is often a release or two behind the project's.
    disposable: bool = False  # Its line serves its Python alone, and goes with it.
    provides: bool = False  # It cannot move, and the rest of its job or file may rely on the Python that it names.
    incidental: bool = False  # It uses a Python that another line of its job or file may have to provide.


COMMENT = Site("a comment or a name in code", Role.KEEP)
NOT_A_PYTHON = Site("the version of something else", Role.KEEP)
OTHER_INTERPRETER = Site("PyPy or another interpreter", Role.KEEP)
GIT_REF = Site("a branch or a tag", Role.KEEP)
UNSURE = Site("a version that may or may not be a Python's", Role.SUSPECT)
PIN = Site("pin", Role.CHOICE, incidental=True)
LABEL = Site("label", Role.LABEL)
BRANCH = Site("branch", Role.CASE)
SKIP_LIST = Site("skip list", Role.SKIP)
REFERENCE = Site("reference", Role.CHOICE, binding=True)
