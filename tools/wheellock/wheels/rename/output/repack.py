"""Writes a changed wheel. Members that did not change are copied still compressed."""

import hashlib
import stat
from collections.abc import Callable, Iterable, Iterator, Mapping
from mmap import mmap
from pathlib import Path

import msgspec
from msgspec.structs import replace

from wheellock.wheels.archive.compression import Deflated, deflate
from wheellock.wheels.archive.reader import packed_chunks
from wheellock.wheels.archive.records import DEFLATED, UNIX, Member
from wheellock.wheels.archive.writer import dos_time
from wheellock.wheels.model.distinfo import SIGNATURES, dist_info, record_hash
from wheellock.wheels.model.filename import WheelName
from wheellock.wheels.model.scan import Binary, Scan, open_wheel, read_binary
from wheellock.wheels.rename.output.publish import Draft


class MemberContent(msgspec.Struct, frozen=True):
    """A member's new bytes. ``mode`` applies where the wheel has no such member yet."""

    deflated: Deflated
    digest: bytes
    facts: Binary | None
    mode: int
    has_shebang: bool

    @classmethod
    def of(cls, data: bytes | mmap, mode: int = stat.S_IFREG | 0o644) -> "MemberContent":
        return cls(deflate(data), hashlib.sha256(data).digest(), read_binary(data), mode, data[:2] == b"#!")


class WheelChanges(msgspec.Struct, frozen=True):
    """What sets a new wheel apart from the old. ``contents`` go by members' old names; ``moved`` gives the new ones."""

    name: WheelName
    contents: Mapping[str, MemberContent]
    moved: Callable[[str], str]
    timestamp: int | None


def copy_ahead(path: Path, members: Iterable[Member], timestamp: int | None, draft: Draft) -> None:
    """Start a draft with all that lies outside dist-info, for ``repack`` to finish if none of that is to change."""
    with open_wheel(path) as source:
        for member in members:
            folder, slash, _ = member.name.partition("/")
            if not (slash and folder.endswith(".dist-info")):
                draft.writer.add(_stamped(member, timestamp), packed_chunks(source, member))
    draft.sync()


def repack(scan: Scan, changes: WheelChanges, draft: Draft) -> Scan:
    """Returns the facts of the new wheel, which need no second reading."""
    folder, writer = dist_info(scan), draft.writer
    digests = {name: scan.digests[name] for name in writer.members}
    names = [name for name in _in_order(scan, changes, folder) if name not in writer.members]

    def header(name: str, content: MemberContent | None) -> Member:
        member = scan.members.get(name) or _new_member(name, content, scan.members[f"{folder}/WHEEL"].time)
        return _stamped(replace(member, name=changes.moved(name)), changes.timestamp)

    with open_wheel(scan.path) as source:
        for name in names:
            member = header(name, content := changes.contents.get(name))
            if content:
                writer.add_deflated(member, content.deflated)
            else:
                writer.add(member, packed_chunks(source, member))
            digests[member.name] = content.digest if content else scan.digests[name]
    member = header(f"{folder}/RECORD", None)
    record = MemberContent.of(_record(writer.members, digests, member.name))
    writer.add_deflated(member, record.deflated)
    digests[member.name] = record.digest
    sha256 = writer.finish()
    draft.file.flush()
    facts = {**scan.binaries, **{name: content.facts for name, content in changes.contents.items()}}
    binaries = {changes.moved(name): each for name, each in sorted(facts.items()) if each}
    scripts = scan.shebangs | {name for name, content in changes.contents.items() if content.has_shebang}
    shebangs = frozenset(map(changes.moved, scripts))
    return Scan(draft.path, changes.name, writer.size, sha256, writer.members, digests, binaries, [], shebangs)


def _in_order(scan: Scan, changes: WheelChanges, folder: str) -> Iterator[str]:
    """The old order, then what is new; dist-info goes last. RECORD is written anew, which voids its signatures."""
    left_out = {f"{folder}/{name}" for name in ("RECORD", *SIGNATURES)}
    names = [*scan.members, *sorted(name for name in changes.contents if name not in scan.members)]
    names.sort(key=lambda name: name.startswith(f"{folder}/"))
    return (name for name in names if name not in left_out)


def _stamped(member: Member, timestamp: int | None) -> Member:
    return member if timestamp is None else replace(member, time=dos_time(timestamp))


def _new_member(name: str, content: MemberContent | None, time: int) -> Member:
    return Member(name, 0, 0, 0, DEFLATED, time, UNIX, (content.mode if content else 0) << 16, 0)


def _record(members: Mapping[str, Member], digests: Mapping[str, bytes], own_name: str) -> bytes:
    """Not by the csv module, which takes three times as long. No name has a line end: such a wheel is refused."""
    files = (member for member in members.values() if not member.is_folder)
    rows = [f"{_csv_field(file.name)},sha256={record_hash(digests[file.name])},{file.size}\n" for file in files]
    return "".join([*rows, f"{_csv_field(own_name)},,\n"]).encode()


def _csv_field(text: str) -> str:
    needs_quotes = "," in text or '"' in text
    return '"' + text.replace('"', '""') + '"' if needs_quotes else text
