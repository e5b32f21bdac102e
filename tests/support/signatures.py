"""Judges a Mach-O file's signatures from the format's own definitions. It shares no code with the signer."""

import hashlib
import struct

from tests.support.raw_wheels import load_commands, slice_offsets


def signature_faults(data):
    """Everything that is wrong, in every slice. An empty list means that all are signed, and soundly."""
    starts = slice_offsets(data)
    sizes = (
        [struct.unpack_from(">I", data, 20 + 20 * index)[0] for index in range(len(starts))]
        if starts[0]
        else [len(data)]
    )
    faults = [
        f"slice at {start}: {fault}"
        for start, size in zip(starts, sizes, strict=True)
        for fault in _faults(data[start : start + size])
    ]
    if starts[-1] + sizes[-1] != len(data) or any(start % 4096 for start in starts):
        faults.append("the slices do not lie as the table says")
    return faults


def _faults(code):
    commands = list(load_commands(code, 0))
    signatures = [struct.unpack_from("<2I", code, place + 8) for command, place, _ in commands if command == 0x1D]
    if len(signatures) != 1:
        yield "no signature"
        return
    [(start, size)] = signatures
    [linkedit] = [
        place for command, place, _ in commands if command == 0x19 and b"__LINKEDIT" in code[place + 8 : place + 24]
    ]
    _, memory_size, offset, file_size = struct.unpack_from("<4Q", code, linkedit + 24)
    if start % 16 or not start + size == offset + file_size == len(code) or memory_size < file_size:
        yield "the signature does not end __LINKEDIT and the slice"
    blobs = {}
    for index in range(struct.unpack_from(">I", code, start + 8)[0]):
        slot, place = struct.unpack_from(">2I", code, start + 12 + 8 * index)
        blobs[slot] = code[start + place :][: struct.unpack_from(">I", code, start + place + 4)[0]]
    for directory in [blob for blob in blobs.values() if blob.startswith(b"\xfa\xde\x0c\x02")]:
        hashes, _, specials, pages, limit, length, kind, _, page_bits = struct.unpack_from(">5I4B", directory, 16)
        covered = {number: code[number << page_bits : min((number + 1) << page_bits, limit)] for number in range(pages)}
        covered |= {-slot: blob for slot, blob in blobs.items() if 0 < slot <= specials}
        if limit != start or pages != -(-limit >> page_bits):
            yield "the signature does not cover all before it"
        for number, content in covered.items():
            if (
                hashlib.new({1: "sha1", 2: "sha256"}[kind], content).digest()
                != directory[hashes + number * length : hashes + (number + 1) * length]
            ):
                yield f"hash {number} is wrong"
    if 0 not in blobs:
        yield "no code directory"
