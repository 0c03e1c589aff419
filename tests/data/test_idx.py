import gzip
import math
import struct

import pytest
from hypothesis import given
from hypothesis import strategies as st

import cnnlib as cl
from tests.fuzzing import fuzzing, memory_capped

GOOD = bytes([0, 0, 0x0B, 2]) + struct.pack(">2I6h", 2, 3, 1, -2, 300, 4, 5, 6)


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("idx") / "données.gz"

    def read_bytes(data):
        path.write_bytes(data)
        return cl.data.read_idx(path)

    return read_bytes


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize(("code", "letter"), list(zip([8, 9, 11, 12, 13, 14], "Bbhifd")))
def test_every_type_is_read_packed_or_not(read, pack, code, letter):
    array = read(pack(bytes([0, 0, code, 2]) + struct.pack(f">2I2{letter}", 2, 1, 7, 100)))
    assert array.tolist() == [[7], [100]] and array.dtype.isnative and array.flags.writeable


@pytest.mark.parametrize(("code", "letter"), list(zip([8, 9, 11, 12, 13, 14], "Bbhifd")))
def test_the_highest_bit_is_a_sign_except_in_unsigned_bytes(read, code, letter):
    body = b"\xc1\x23\x45\x67\x89\xab\xcd\xef"[: struct.calcsize(f">{letter}")]
    array = read(bytes([0, 0, code, 1, 0, 0, 0, 1]) + body)
    assert tuple(array.tolist()) == struct.unpack(f">{letter}", body)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "cut off"),
        (b"<!DOCTYPE html>", "starts with 3c 21 44 4f"),
        (GOOD[:-1], "cut off, 11 bytes into a 12-byte array"),
        (GOOD + b"\0", "more bytes"),
        (gzip.compress(GOOD)[:-9], "données.gz"),
        (bytes([0, 0, 8, 3]) + b"\xff" * 12, "limit of 2 GiB"),
    ],
    ids=["empty", "a web page", "cut", "too long", "cut while packed", "absurd"],
)
def test_a_bad_file_is_explained(read, data, message):
    with pytest.raises(cl.DataError, match=message):
        read(data)


@fuzzing
@given(packed=st.booleans(), place=st.integers(0, 99), byte=st.integers(0, 255))
def test_one_changed_byte_gives_an_array_of_the_right_size_or_a_clear_error(
    read, packed, place, byte
):
    data = bytearray(gzip.compress(GOOD, mtime=0) if packed else GOOD)
    data[place % len(data)] = byte
    try:
        array = read(data)
    except cl.DataError as error:
        assert "données.gz" in str(error)
    else:
        assert array.nbytes == 12
        assert not packed or array.tolist() == [[1, -2, 300], [4, 5, 6]]


@pytest.mark.parametrize(
    ("start", "message"),
    [
        (GOOD, "more bytes"),
        (bytes([0, 0, 8, 1]) + b"\xff" * 4, "limit of 2 GiB"),
        (b"", "starts with 00 00 00 00"),
    ],
    ids=["after an array", "as an array", "alone"],
)
def test_a_gzip_bomb_is_not_unpacked(read, start, message):
    four_gigabytes = gzip.compress(start) + gzip.compress(bytes(2**22)) * 1024
    with memory_capped(2e7), pytest.raises(cl.DataError, match=message):
        read(four_gigabytes)


def test_an_array_takes_little_more_memory_than_its_size(read):
    data = bytes([0, 0, 0x0D, 1]) + struct.pack(">I", 2**23) + bytes(2**25)
    with memory_capped(1.5 * 2**25):
        assert read(data).shape == (2**23,)


@fuzzing
@given(
    packed=st.booleans(),
    kind=st.sampled_from([(8, "B"), (9, "b"), (11, "h"), (12, "i")]),
    shape=st.lists(st.integers(0, 3) | st.sampled_from([2**15, 2**28, 2**32 - 1]), max_size=4),
    surplus=st.sampled_from([0, 0, 0, -1, 1]),
)
def test_any_header_gives_its_numbers_or_a_clear_error(read, packed, kind, shape, surplus):
    (code, letter), declared = kind, math.prod(shape)
    numbers = list(range(min(declared + surplus, 100)))
    layout = f">HBB{len(shape)}I{len(numbers)}{letter}"
    data = struct.pack(layout, 0, code, len(shape), *shape, *numbers)
    with memory_capped(2e7):
        try:
            array = read(gzip.compress(data, mtime=0) if packed else data)
        except cl.DataError:
            assert len(numbers) != declared or not shape or max(shape) > 3
        else:
            assert array.shape == tuple(shape) and array.ravel().tolist() == numbers
