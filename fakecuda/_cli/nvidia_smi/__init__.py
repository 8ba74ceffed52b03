"""`nvidia-smi`, for scripts that probe for a GPU. It imports neither NumPy nor the runtime, to start fast."""

from __future__ import annotations

import sys

from fakecuda._cli.nvidia_smi import details, queries, summary
from fakecuda._cli.nvidia_smi.fields import CUDA_VERSION, Gpu, Refusal
from fakecuda._hardware.cards import DRIVER_VERSION, Card, parse_bus_id
from fakecuda._hardware.usage import nearest_user
from fakecuda._settings import settings

_USAGE = """\
fakecuda's nvidia-smi describes the emulated devices. With no option, it prints a summary.

  -L, --list-gpus              a line for each device
  -q, --query                  details; with -x or --xml-format, as XML
  --query-gpu=FIELD,...        a row for each device; --help-query-gpu lists the fields
  --query-compute-apps=FIELD,...
  --format=csv[,noheader][,nounits]
  -i, --id=ID,...              only these devices, by index, UUID or bus id
  --version"""
_SHORT = {"-L": "--list-gpus", "-q": "--query", "-x": "--xml-format", "-i": "--id", "-h": "--help"}
_WITH_VALUE = ("--id", "--format", "--query-gpu", "--query-compute-apps")
# Each command, and the options that it takes.
_COMMANDS = {
    "--help": (),
    "--help-query-gpu": (),
    "--version": (),
    "--list-gpus": (),
    "--query": ("--id", "--xml-format"),
    "--query-gpu": ("--id", "--format"),
    "--query-compute-apps": ("--id", "--format"),
    "": ("--id",),
}
_NOT_FOUND = 6


def main(arguments: list[str]) -> int:
    try:
        lines = _answer(_parse(arguments))
    except Refusal as refusal:
        print(refusal.message)  # on stdout, as NVIDIA's does
        return refusal.status
    sys.stdout.write("".join(f"{line}\n" for line in lines))
    return 0


def _parse(arguments: list[str]) -> dict[str, str]:
    options, words = {}, iter(arguments)
    for word in words:
        spelling, equals, value = word.partition("=")
        name = _SHORT.get(spelling, spelling)
        if name in _WITH_VALUE:
            if not (value := value if equals else next(words, "")):
                raise Refusal(f"ERROR: Option {spelling} needs a value.")
        elif equals or not name or name not in (*_COMMANDS, "--xml-format"):
            raise Refusal(f"ERROR: Option {word} is not supported by fakecuda. Please run 'nvidia-smi -h'.")
        options[name] = value
    return options


def _answer(options: dict[str, str]) -> list[str]:
    command = next(name for name in _COMMANDS if name in options or not name)
    for name in options:
        if name not in (command, *_COMMANDS[command]):
            raise Refusal(f"ERROR: Option {name} is not valid for this command. Please run 'nvidia-smi -h' for help.")
    user = nearest_user()
    gpus = [Gpu(Card(number, settings.device), user) for number in range(settings.devices)]
    if "--id" in options:
        gpus = [_find(gpus, name) for name in options["--id"].split(",")]
    match command:
        case "--help":
            return [_USAGE]
        case "--help-query-gpu":
            return queries.gpu_field_list()
        case "--version":
            versions = {
                "NVIDIA-SMI version": DRIVER_VERSION,
                "NVML version": DRIVER_VERSION.rpartition(".")[0],
                "DRIVER version": DRIVER_VERSION,
                "CUDA Version": CUDA_VERSION,
            }
            return [f"{name:20}: {version}" for name, version in versions.items()]
        case "--list-gpus":
            return [f"GPU {gpu.card.number}: {gpu.card.profile.name} (UUID: {gpu.card.uuid})" for gpu in gpus]
        case "--query":
            return details.as_xml(gpus) if "--xml-format" in options else details.as_text(gpus)
        case "--query-gpu":
            return queries.of_gpus(gpus, options[command], options.get("--format", "csv"))
        case "--query-compute-apps":
            return queries.of_processes(gpus, options[command], options.get("--format", "csv"))
    return summary.table(gpus)


def _find(gpus: list[Gpu], name: str) -> Gpu:
    for gpu in gpus:
        if name == str(gpu.card.number) or gpu.card.has_uuid(name) or parse_bus_id(name) == (*gpu.card.pci_place, 0):
            return gpu
    raise Refusal("No devices were found", _NOT_FOUND)
