"""The tables that nvidia-smi prints with no option. Scripts cut them up by column, so each has NVIDIA's place."""

from __future__ import annotations

import time

from fakecuda._cli.nvidia_smi.fields import CUDA_VERSION, Gpu
from fakecuda._hardware.cards import DRIVER_VERSION

_EDGE = f"+{'-' * 89}+"
_DIVIDER = f"+{'-' * 41}+{'-' * 24}+{'-' * 22}+"
_GPU_HEADINGS = [
    "| GPU  Name                 Persistence-M | Bus-Id          Disp.A | Volatile Uncorr. ECC |",
    "| Fan  Temp   Perf          Pwr:Usage/Cap |           Memory-Usage | GPU-Util  Compute M. |",
    "|                                         |                        |               MIG M. |",
    f"|{'=' * 41}+{'=' * 24}+{'=' * 22}|",
]
_PROCESS_HEADINGS = [
    "| Processes:                                                                              |",
    "|  GPU   GI   CI              PID   Type   Process name                        GPU Memory |",
    "|        ID   ID                                                               Usage      |",
    f"|{'=' * 89}|",
]
_NAME_WIDTH, _PROCESS_NAME_WIDTH = 25, 37


def table(gpus: list[Gpu]) -> list[str]:
    versions = f"| NVIDIA-SMI {DRIVER_VERSION:23}Driver Version: {DRIVER_VERSION:15}CUDA Version: {CUDA_VERSION:9}|"
    processes = [_process_row(gpu, process) for gpu in gpus for process in gpu.processes]
    return [
        f"{time.ctime():31}",
        _EDGE,
        versions,
        _DIVIDER,
        *_GPU_HEADINGS,
        *(row for gpu in gpus for row in _gpu_rows(gpu)),
        "",
        _EDGE,
        *_PROCESS_HEADINGS,
        *(processes or [f"|  {'No running processes found':87}|"]),
        _EDGE,
    ]


def _gpu_rows(gpu: Gpu) -> list[str]:
    fields, name = gpu.fields, gpu.card.profile.name
    name = name if len(name) <= _NAME_WIDTH else f"{name[: _NAME_WIDTH - 3]}..."
    memory = f"{fields['memory.used']}MiB / {fields['memory.total']:6}MiB"
    use = f"{fields['utilization.gpu']:6}% {fields['compute_mode']:>12}"
    return [
        f"| {gpu.card.number:3}  {name:{_NAME_WIDTH}}      Off |   {gpu.card.bus_id} Off | {'N/A':>20} |",
        f"| N/A   N/A   N/A             N/A /   N/A | {memory:>22} | {use} |",
        f"|{'':41}|{'':24}| {fields.get('mig.mode.current', 'N/A'):>20} |",
        _DIVIDER,
    ]


def _process_row(gpu: Gpu, process: dict[str, object]) -> str:
    name = str(process["process_name"])
    name = name if len(name) <= _PROCESS_NAME_WIDTH else f"...{name[3 - _PROCESS_NAME_WIDTH :]}"
    place = f"{gpu.card.number:4}   N/A  N/A {process['pid']:15}      C"
    return f"| {place}   {name:{_PROCESS_NAME_WIDTH}}{process['used_gpu_memory']:6}MiB |"
