"""A JSON header and some flat arrays in one .npz file, with no pickle in it.

Nothing is deflated: that is slow, and its bytes differ between builds of zlib. Arrays are made
small in three quicker ways. Flags are kept as bits, whole numbers in the narrowest type, and floats
that often repeat as their distinct values, with a code for each.
"""

import io
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import BinaryIO

import numpy as np
from numpy.lib import format as npy

from ..arrays import Array, Flags, Floats, Ints
from .lists import Damage, require
from .packing import narrowed

HEADER = "model.json"

# A file that was zipped again may be deflated, but a model never shrinks by more than this.
_MOST_SHRINKING = 200
_UNIX = 3


def write_archive(file: BinaryIO, header: bytes, arrays: Mapping[str, Array]) -> None:
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(_entry(HEADER), header)
        for name, array in arrays.items():
            for suffix, part in _compact(array).items():
                content = io.BytesIO()
                npy.write_array(content, part.astype(part.dtype.newbyteorder("<"), copy=False))
                archive.writestr(_entry(f"{name}{suffix}.npy"), content.getbuffer())


def _entry(name: str) -> zipfile.ZipInfo:
    """With no trace of the time or the system."""
    entry = zipfile.ZipInfo(name)
    entry.create_system, entry.external_attr = _UNIX, 0o644 << 16
    return entry


def _compact(array: Array) -> dict[str, Array]:
    if array.dtype == bool:
        return {"": np.packbits(np.append(array, True))}  # the last bit set marks the end
    if array.dtype.kind != "f":
        return {"": narrowed(array)}
    bits = array.view(np.int64)
    ordered = np.sort(bits)
    distinct = 1 + np.count_nonzero(ordered[1:] != ordered[:-1])
    if distinct > min(len(array) // 4, 2**16):
        return {"": array}
    values, codes = np.unique(bits, return_inverse=True)
    return {"": values.view(np.float64), ".codes": narrowed(codes)}


class Archive:
    """Whatever is wrong with the file raises `Damage`."""

    def __init__(self, file: BinaryIO) -> None:
        with _decoding("the list of its parts"):
            self._size = file.seek(0, io.SEEK_END)
            self._zip = zipfile.ZipFile(file)
        self._entries = {entry.filename: entry for entry in self._zip.infolist()}
        self.unpacked_size = sum(entry.file_size for entry in self._entries.values())

    def __contains__(self, name: str) -> bool:
        return name in self._entries

    def read(self, name: str) -> bytes:
        require(self.unpacked_size <= _MOST_SHRINKING * self._size, "the sizes of its parts")
        with _decoding(f"the part {name}"):
            entry = self._entries[name]
            require(entry.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED), name)
            with self._zip.open(entry) as part:
                content = part.read(entry.file_size + 1)  # to its end, where its CRC is checked
        return content

    def flags(self, name: str) -> Flags:
        packed = self._array(name, "|u1")
        require(len(packed) and packed[-1], f"the part {name}")
        bits = np.unpackbits(packed).view(bool)
        return bits[: len(bits) - 1 - bits[::-1].argmax()]

    def whole_numbers(self, name: str) -> Ints:
        return self._array(name, "|u1", "<u2", "<u4")

    def floats(self, name: str) -> Floats:
        numbers = self.numbers(name)
        require(numbers.dtype.kind == "f", f"the part {name}")
        return numbers

    def numbers(self, name: str) -> Array:
        """Whole numbers or floats, whichever were written."""
        values = self._array(name, "|u1", "<u2", "<u4", "<f8")
        if f"{name}.codes.npy" not in self:
            return values.astype(values.dtype.newbyteorder("="))  # aligned, and free to change
        codes = self.whole_numbers(f"{name}.codes")
        require(codes.max(initial=0) < len(values), f"the part {name}")
        return np.asarray(values[codes])

    def _array(self, name: str, *types: str) -> Array:
        content = self.read(f"{name}.npy")
        with _decoding(f"the part {name}"):
            start = io.BytesIO(content)
            npy.read_magic(start)
            shape, _, dtype = npy.read_array_header_1_0(start)
            require(dtype.str in types, name)
            array = np.frombuffer(content, dtype, offset=start.tell())
            require(array.shape == shape, name)
        return array


@contextmanager
def _decoding(what: str) -> Iterator[None]:
    """On bad bytes, zipfile and NumPy raise errors of a dozen kinds."""
    try:
        yield
    except MemoryError:
        raise
    except Exception:
        raise Damage(what) from None
