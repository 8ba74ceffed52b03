"""`__nvcc_device_query`: prints the architecture that `-arch=native` stands for, such as 90."""

from __future__ import annotations

from fakecuda._settings import settings


def main(arguments: list[str]) -> int:
    print(settings.device.architecture, end="")
    return 0
