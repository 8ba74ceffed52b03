"""The one place where the bytes of sources, headers and PTX become text."""

from __future__ import annotations

import os
from importlib.util import source_hash

_MAX_SOURCE_BYTES = 16 << 20


def decode(data: str | bytes) -> str:
    """Text with plain newlines and no byte-order mark. Bytes that are not UTF-8 survive a round trip to `encode`."""
    if isinstance(data, bytes):
        is_wide = data.startswith((b"\xff\xfe", b"\xfe\xff"))
        data = data.decode("utf-16", "replace") if is_wide else data.decode("utf-8", "surrogateescape")
    # A mark is dropped anywhere, since callers wrap and concatenate files that begin with one.
    return data.replace("\ufeff", "").replace("\r\n", "\n").replace("\r", "\n")


def encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def digest(data: bytes) -> str:
    """128 bits, which differ between versions of Python. hashlib would load OpenSSL, for 2% of a program's start."""
    return (source_hash(data) + source_hash(data + b"\0")).hex()


def printable(text: str) -> str:
    """For messages and reports: the bytes that were not UTF-8 are read as Latin-1."""
    if text.isascii():
        return text
    return text.translate({0xDC00 + byte: byte for byte in range(0x80, 0x100)})


def read(path: str) -> str:
    with open(path, "rb") as file:
        return decode(file.read())


def write_whole(path: str, content: bytes) -> None:
    """A full disk leaves no half of a file, which make would take for a finished one."""
    with open(path, "wb", buffering=0) as file:
        try:
            rest = memoryview(content)
            while rest:
                rest = rest[file.write(rest) :]
        except OSError as error:
            if os.path.isfile(path):
                os.remove(path)
            raise OSError(error.errno, error.strerror, path) from None


def read_if_possible(path: str) -> str:
    """For paths that come from a module, which may name anything: a device, a huge file, or nothing here."""
    try:
        return read(path) if os.path.isfile(path) and os.path.getsize(path) <= _MAX_SOURCE_BYTES else ""
    except OSError:
        return ""


def quote(path: str) -> str:
    """`path` as a string literal of C or PTX."""
    plain = range(0x20, 0x7F)
    characters = (chr(byte) if byte in plain and byte not in b'"\\' else f"\\{byte:03o}" for byte in os.fsencode(path))
    return f'"{"".join(characters)}"'


def unquote(literal: str) -> str:
    raw = encode(literal[1:-1]).decode("unicode_escape").encode("latin-1", "replace")
    return os.fsdecode(raw)
