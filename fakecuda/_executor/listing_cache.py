"""Keeps decoded kernels, in the process and on disk. A listing has no address in it, so every load can share one."""

from __future__ import annotations

from array import array
from collections.abc import Callable
from weakref import WeakKeyDictionary

from fakecuda._compile import Cache
from fakecuda._compile.text import digest
from fakecuda._ptx import Module, decoder_fingerprint, decoder_is_unchanged
from fakecuda._ptx.interpreter.listing import Listing
from fakecuda._ptx.interpreter.storage import pack_listing, unpack_listing

_MOST_LISTINGS = 256
_MOST_RECORDS = 50_000  # about 30 MB

# Each change is one operation on a dict, so threads, forks and interrupts need no lock.
_recent: dict[str, Listing] = {}  # the one used longest ago is first
_module_keys: WeakKeyDictionary[Module, tuple[dict[str, int], str]] = WeakKeyDictionary()


def cached_listing(
    module: Module, name: str, optimise: bool, disk: Cache | None, decode: Callable[[], Listing]
) -> Listing:
    key = digest(ascii((_module_key(module), name, optimise, _float_mode())).encode())
    listing = _recent.pop(key, None)
    if listing is not None:
        _recent[key] = listing
        return listing
    listing = _through_disk(disk, key, decode) if disk else decode()
    _remember(key, listing)
    return listing


def _float_mode() -> list[float]:
    """Literals are worked out on the host, where a library may have changed the rounding, or set flush-to-zero."""
    return array("f", (1e-40, 0.1, -0.1)).tolist()


def _module_key(module: Module) -> str:
    """Worked out once, since a module may have thousands of kernels."""
    frames, key = _module_keys.get(module, (None, ""))
    if frames != module.frames:
        frames = module.frames.copy()
        units = [
            (digest(unit.text.encode(errors="surrogatepass")), unit.is_optimised, unit.contracts)
            for unit in module.units
        ]
        key = digest(ascii((units, sorted(frames.items()))).encode())
        _module_keys[module] = frames, key
    return key


def _through_disk(disk: Cache, key: str, decode: Callable[[], Listing]) -> Listing:
    fingerprint = decoder_fingerprint()
    if fingerprint is None:
        return decode()
    key = digest(b"listing" + fingerprint + key.encode())
    checksum, _, data = disk.read(key).partition(b"\n")
    if checksum == _checksum(key, data):
        return unpack_listing(data)
    listing = decode()
    if decoder_is_unchanged():
        data = pack_listing(listing)
        disk.write(key, _checksum(key, data) + b"\n" + data)
    return listing


def _checksum(key: str, data: bytes) -> bytes:
    return digest(key.encode() + data).encode()


def _remember(key: str, listing: Listing) -> None:
    if len(listing.records) > _MOST_RECORDS:
        return
    _recent[key] = listing
    records = 0
    for count, (other_key, other) in enumerate(reversed(_recent.copy().items())):
        records += len(other.records)
        if records > _MOST_RECORDS or count >= _MOST_LISTINGS:
            _recent.pop(other_key, None)
