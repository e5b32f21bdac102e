"""Reads the records in a folder or a zip. Anything damaged stops the whole read."""

import re
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import IO

import msgspec
import yaml

from wheellock.core.errors import InputError
from wheellock.core.sizes import human_size
from wheellock.core.text import decode
from wheellock.locks.upgrade.osv.files import may_hold_records
from wheellock.locks.upgrade.osv.records import OsvRecord

LARGEST_RECORD = 32 << 20
LARGEST_DATABASE = 8 << 30
DEEPEST_YAML = 50
# Aliases within aliases multiply.
MOST_YAML_ALIASES = 50
_RECORD_KEYS = {"id", "affected", "modified"}
_DIRECTORY_ENTRY = b"PK\x01\x02"


class DamagedDatabaseError(Exception):
    """A database, or one of its files, cannot be read."""


class _TextLoader(yaml.CSafeLoader):
    """A YAML loader that keeps every scalar but null as text: unquoted, version 1.10 would be the number 1.1."""

    yaml_implicit_resolvers = {}
    # Any other tag is refused, by the constructor that is listed under None.
    yaml_constructors = {
        tag: constructor
        for tag, constructor in yaml.CSafeLoader.yaml_constructors.items()
        if tag is None or tag.endswith((":str", ":seq", ":map", ":null"))
    }


_TextLoader.add_implicit_resolver("tag:yaml.org,2002:null", re.compile(r"(~|null|Null|NULL|)$"), None)


def records_at(path: Path, names: Sequence[str]) -> Iterator[OsvRecord]:
    """Of a folder, whose files are ``names``; or of one file, which is a zip unless it is named like a record."""
    is_folder = path.is_dir()
    for name in names:
        with open(path / name if is_folder else path, "rb") as file:
            yield from _records(name, file) if may_hold_records((name,)) else records_in_zip(file)


def records_in_zip(stream: IO[bytes]) -> Iterator[OsvRecord]:
    try:
        with zipfile.ZipFile(stream) as archive:
            members = archive.infolist()
            if sum(member.file_size for member in members) > LARGEST_DATABASE:
                raise DamagedDatabaseError(f"it unpacks to over the limit of {human_size(LARGEST_DATABASE)}")
            for member in members:
                if _DIRECTORY_ENTRY in member.comment:
                    raise zipfile.BadZipFile(f"the entry for {member.filename} runs into the next")
                # Opening checks the name, so that damage to one cannot hide a record.
                with archive.open(member) as file:
                    if may_hold_records(PurePosixPath(member.filename).parts):
                        yield from _records(member.filename, file)
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError) as problem:
        raise DamagedDatabaseError(f"it is not a sound zip file ({problem})") from None


def _records(name: str, file: IO[bytes]) -> list[OsvRecord]:
    """A file holds a record or a list of them. One with none of a record's keys is something else, and is left."""
    try:
        if len(data := file.read(LARGEST_RECORD + 1)) > LARGEST_RECORD:
            raise ValueError(f"it is over the limit of {human_size(LARGEST_RECORD)}")
        text = decode(Path(name), data).text
        document = msgspec.json.decode(text) if name.lower().endswith(".json") else _parse_yaml(text)
        if not isinstance(document, dict | list):
            raise ValueError("it holds no record")
        entries = document if isinstance(document, list) else [document]
        return [msgspec.convert(each, OsvRecord) for each in entries if _is_record(each)]
    except (ValueError, RecursionError, InputError, msgspec.MsgspecError) as problem:
        raise DamagedDatabaseError(f"{name}: {' '.join(str(problem).split())}") from None


def _is_record(entry: object) -> bool:
    return isinstance(entry, dict) and not _RECORD_KEYS.isdisjoint(entry)


def _parse_yaml(text: str) -> object:
    try:
        depth = aliases = 0
        # The loader recurses in C, where deep nesting would crash it.
        for event in yaml.parse(text, _TextLoader):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if depth > DEEPEST_YAML:
                raise ValueError(f"it is nested deeper than the limit of {DEEPEST_YAML}")
            aliases += isinstance(event, yaml.AliasEvent)
            if aliases > MOST_YAML_ALIASES:
                raise ValueError(f"it has more YAML aliases than the limit of {MOST_YAML_ALIASES}")
        return yaml.load(text, _TextLoader)
    except yaml.YAMLError as problem:
        raise ValueError(problem) from None
