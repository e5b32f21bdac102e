"""The base of every table in the settings."""

import msgspec


class Section(msgspec.Struct, frozen=True, forbid_unknown_fields=True, rename="kebab"):
    """Fields may be of the types in ``values.py``. A ``Path`` arrives absolute, resolved against the settings file."""
