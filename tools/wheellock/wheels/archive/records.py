"""The records of the zip format, and what we keep of each member."""

import stat
from struct import Struct

import msgspec

STORED, DEFLATED = 0, 8
ENCRYPTED_FLAG, DESCRIPTOR_FLAG, UTF8_FLAG = 0x1, 0x8, 0x800
ZIP64_EXTRA, UNICODE_PATH_EXTRA = 0x1, 0x7075
UNIX = 3
# A field at its largest value says that the real one is in a ZIP64 record.
FULL_16, FULL_32 = 0xFFFF, 0xFFFFFFFF

# signature, version needed, flags, method, time, CRC, packed size, size, lengths of the name and the extras
LOCAL, LOCAL_SIGNATURE = Struct("<4s3H4I2H"), b"PK\3\4"
# signature, version, system, as above, comment length, disk, internal and external attributes, offset
CENTRAL, CENTRAL_SIGNATURE = Struct("<4s2B3H4I5H2I"), b"PK\1\2"
# signature, two disks, members on this disk and in all, the directory's size and offset, comment length
END, END_SIGNATURE = Struct("<4s4H2IH"), b"PK\5\6"
# signature, length of the rest, two versions, two disks, two counts, the directory's size and offset
END64, END64_SIGNATURE = Struct("<4sQ2H2I4Q"), b"PK\6\6"
# signature, disk, offset of the record above, disks
LOCATOR, LOCATOR_SIGNATURE = Struct("<4sIQI"), b"PK\6\7"
EXTRA = Struct("<2H")


class Member(msgspec.Struct, frozen=True, gc=False):
    """An entry of a zip file. ``time`` is the MS-DOS date and time. ``offset`` is that of the local header."""

    name: str
    size: int
    packed_size: int
    crc: int
    method: int
    time: int
    system: int
    attributes: int
    offset: int

    @property
    def is_folder(self) -> bool:
        return self.name.endswith("/")

    @property
    def mode(self) -> int:
        return self.attributes >> 16

    @property
    def has_execute_bit(self) -> bool:
        """Whether pip would install it as executable, which it does only where the mode also says "regular file"."""
        return stat.S_ISREG(self.mode) and bool(self.mode & 0o111)
