"""`fakecuda info`."""

from __future__ import annotations

import argparse
import math
from importlib.util import find_spec

from fakecuda import _compile, _executor, _runtime
from fakecuda._cli.settings_options import add_options, export
from fakecuda._clients.activation import installed_version, refusal
from fakecuda._clients.table import CLIENTS, Client
from fakecuda._settings import settings
from fakecuda._version import __version__


def main(arguments: list[str]) -> int:
    description = "Describe the devices, as deviceQuery would, what runs their kernels, and the installed clients."
    parser = argparse.ArgumentParser(prog="fakecuda info", description=description)
    add_options(parser, ["device", "devices", "memory", "cpu", "clients_off"])
    export(parser.parse_args(arguments))
    try:
        _runtime.initialize()
    except _runtime.CudaError as error:
        _print_installation()
        print(f"\nNo device can be used: {error.detail}")
        return 0
    _print_installation()
    for device in map(_runtime.device, range(_runtime.device_count())):
        print()
        _print_table(f'Device {device.ordinal}: "{device.profile.name}"', _device_rows(device))
    return 0


def _print_installation() -> None:
    _print_table(f"fakecuda {__version__}", _emulator_rows())
    if clients := _client_rows():
        print()
        _print_table("Installed clients", clients)


def _print_table(title: str, rows: dict[str, object]) -> None:
    print(title)
    for label, value in rows.items():
        print(f"  {label + ':':48}{value}")


def _emulator_rows() -> dict[str, object]:
    return {
        "Compiler": f"NVRTC {_compile.compiler_version()}",
        "CPU level": _executor.cpu_level(),
        "Threads that run blocks": settings.threads,
        "Schedule": settings.schedule,
        "Time limit for one kernel": "none" if math.isinf(settings.timeout) else f"{settings.timeout:g} s",
        "Devices": settings.devices,
    }


def _client_rows() -> dict[str, object]:
    rows: dict[str, object] = {}
    for client in CLIENTS:
        if (version := installed_version(client)) or _is_present(client):
            rows[f"{client.name} {version or ''}".strip()] = refusal(client) or "runs on fakecuda"
    return rows


def _is_present(client: Client) -> bool:
    """CuPy has distributions that we do not know, and Numba has a CUDA target without numba-cuda."""
    spec = find_spec(client.module.partition(".")[0])
    return spec is not None and spec.origin is not None


def _device_rows(device: _runtime.Device) -> dict[str, object]:
    card = device.profile
    version = f"{_runtime.CUDA_VERSION // 1000}.{_runtime.CUDA_VERSION % 1000 // 10}"
    multiprocessors, cores = card["MULTIPROCESSOR_COUNT"], card.cores_per_multiprocessor

    def sizes(prefix: str, *suffixes: str) -> str:
        return f"({', '.join(str(card[prefix + suffix]) for suffix in suffixes)})"

    def has(attribute: str) -> str:
        return "Yes" if card[attribute] else "No"

    return {
        "CUDA driver version / runtime version": f"{version} / {version}",
        "CUDA capability major/minor version number": "{}.{}".format(*card.compute_capability),
        "Total amount of global memory": f"{device.total_memory >> 20} MBytes ({device.total_memory} bytes)",
        "Multiprocessors": f"{multiprocessors}, with {cores} cores each: {multiprocessors * cores} CUDA cores",
        "GPU max clock rate": f"{card['CLOCK_RATE'] // 1000} MHz",
        "Memory clock rate": f"{card['MEMORY_CLOCK_RATE'] // 1000} MHz",
        "Memory bus width": f"{card['GLOBAL_MEMORY_BUS_WIDTH']}-bit",
        "L2 cache size": f"{card['L2_CACHE_SIZE']} bytes",
        "Maximum 1D texture size": card["MAXIMUM_TEXTURE1D_WIDTH"],
        "Maximum 2D texture size": sizes("MAXIMUM_TEXTURE2D_", "WIDTH", "HEIGHT"),
        "Maximum 3D texture size": sizes("MAXIMUM_TEXTURE3D_", "WIDTH", "HEIGHT", "DEPTH"),
        "Total amount of constant memory": f"{card['TOTAL_CONSTANT_MEMORY']} bytes",
        "Total amount of shared memory per block": f"{card['MAX_SHARED_MEMORY_PER_BLOCK']} bytes",
        "Shared memory per block, opting in": f"{card['MAX_SHARED_MEMORY_PER_BLOCK_OPTIN']} bytes",
        "Total shared memory per multiprocessor": f"{card['MAX_SHARED_MEMORY_PER_MULTIPROCESSOR']} bytes",
        "Total number of registers available per block": card["MAX_REGISTERS_PER_BLOCK"],
        "Warp size": card["WARP_SIZE"],
        "Maximum number of threads per multiprocessor": card["MAX_THREADS_PER_MULTIPROCESSOR"],
        "Maximum number of threads per block": card["MAX_THREADS_PER_BLOCK"],
        "Max dimension size of a thread block (x,y,z)": sizes("MAX_BLOCK_DIM_", *"XYZ"),
        "Max dimension size of a grid (x,y,z)": sizes("MAX_GRID_DIM_", *"XYZ"),
        "Maximum memory pitch": f"{card['MAX_PITCH']} bytes",
        "Texture alignment": f"{card['TEXTURE_ALIGNMENT']} bytes",
        "Copy engines": card["ASYNC_ENGINE_COUNT"],
        "Concurrent kernels": has("CONCURRENT_KERNELS"),
        "Can map page-locked host memory": has("CAN_MAP_HOST_MEMORY"),
        "ECC": has("ECC_ENABLED"),
        "Unified addressing": has("UNIFIED_ADDRESSING"),
        "Managed memory": has("MANAGED_MEMORY"),
        "Cooperative launch": has("COOPERATIVE_LAUNCH"),
        "PCI bus id": device.pci_bus_id,
    }
