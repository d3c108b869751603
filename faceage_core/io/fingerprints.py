"""Recognising a file by its contents, wherever it has been moved."""

import os
import zlib

from faceage_core.io.outputs import AnyPath

_ENDS = 2**16  # bytes; reading all of a large job's files again would take hours


def fingerprint(path: AnyPath) -> int:
    """Return 64 bits that stand for a file's size and both its ends, or 0 if it cannot be read."""
    if not os.path.isfile(path):
        return 0
    try:
        with open(path, "rb", buffering=0) as file:
            checksum = zlib.crc32(file.read(_ENDS))
            size = file.seek(0, os.SEEK_END)
            file.seek(max(size - _ENDS, _ENDS))
            checksum = zlib.crc32(file.read(_ENDS), checksum)
    except OSError:
        return 0
    return size % 2**32 << 32 | checksum
