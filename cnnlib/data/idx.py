"""The IDX format, in which MNIST is published."""

import gzip
import math
import os
import struct
import zlib
from io import BufferedIOBase

import numpy as np

from cnnlib.arrays import Array, DataError

TYPES = {0x08: ">u1", 0x09: ">i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}
MOST_BYTES = 2**31
MOST_AXES = 32
GZIP_MAGIC = b"\x1f\x8b"


def read_idx(path: str | os.PathLike[str]) -> Array:
    """Read an IDX file of up to 2 GiB, gzipped or not, whatever its name.

    The file holds two zero bytes, a byte for the type of number, a byte for the number of axes,
    each axis's length in four bytes, and then the numbers, all with the high byte first.
    """
    with open(path, "rb") as file:
        # By content, since browsers unpack a download and leave ".gz" on its name.
        zipped = file.peek(2)[:2] == GZIP_MAGIC
        try:
            return parse(gzip.GzipFile(fileobj=file) if zipped else file)
        except (DataError, EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise DataError(f"Cannot read {os.fspath(path)} as IDX: {error}") from None


def parse(file: BufferedIOBase) -> Array:
    """Read one array from a stream of IDX bytes."""
    start = read_exactly(file, 4, "header")
    zeros, type_code, axes = struct.unpack(">HBB", start)
    if zeros or type_code not in TYPES or not 1 <= axes <= MOST_AXES:
        raise DataError(f"it starts with {start.hex(' ')}, not with bytes such as 00 00 08 03.")
    shape = struct.unpack(f">{axes}I", read_exactly(file, 4 * axes, "header"))
    dtype = np.dtype(TYPES[type_code])
    if math.prod(max(length, 1) for length in shape) * dtype.itemsize > MOST_BYTES:
        raise DataError(f"it declares the shape {shape}, which is past the limit of 2 GiB.")
    body = read_exactly(file, math.prod(shape) * dtype.itemsize, f"array of shape {shape}")
    if file.read(1):
        raise DataError(f"there are more bytes after its array of shape {shape}.")
    array = np.frombuffer(body, dtype).reshape(shape)
    # In place, since a copy would double the memory that the limit allows.
    return array if dtype.isnative else array.byteswap(inplace=True).view(dtype.newbyteorder("="))


def read_exactly(file: BufferedIOBase, count: int, what: str) -> bytearray:
    """Read in pieces, so that a false header cannot claim memory that the file does not fill."""
    data = bytearray()
    while len(data) < count:
        piece = file.read(min(count - len(data), 2**22))
        if not piece:
            raise DataError(f"it is cut off, {len(data):,} bytes into a {count:,}-byte {what}.")
        data += piece
    return data
