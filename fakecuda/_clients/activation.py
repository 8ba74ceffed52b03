"""Decides whether a client is served, and runs its adapter."""

from __future__ import annotations

import contextlib
import re
from importlib import import_module, metadata

from fakecuda._clients import libraries
from fakecuda._clients.table import DRIVER, NVML, Client
from fakecuda._native import unserved_packages
from fakecuda._settings import SETTINGS, settings


def activate(client: Client) -> None:
    if reason := refusal(client):
        _refuse(client, reason)
        return
    libraries.preload(client.libraries)
    if serve := getattr(_adapter(client), "serve", None):
        serve()


def activate_late(client: Client) -> None:
    """No error, since the program may want fakecuda only for its PyCUDA code."""
    if loaded := libraries.loaded_from_elsewhere(_drivers(client)):
        libraries.say_too_late(client.module, loaded[0])
    else:
        activate(client)


def refusal(client: Client) -> str | None:
    """Why the client is to see no GPU."""
    if not client.libraries:
        return f"{client.name} cannot use the emulated GPU"
    if client.name in settings.clients_off:
        return f"{client.name} sees no GPU, since {SETTINGS['clients_off'].variable} turns it off"
    if client.versions:
        first, end = client.versions
        version = installed_version(client)
        if version is None or not _release(first) <= _release(version) < _release(end):
            return (
                f"{client.name} sees no GPU, since {client.distribution} is {version or 'not installed'}: "
                f"pip install '{client.distribution}>={first},<{end}'"
            )
    return None


def installed_version(client: Client) -> str | None:
    for name in (client.distribution, *client.other_distributions):
        with contextlib.suppress(metadata.PackageNotFoundError):
            return metadata.version(name)
    return None


def _release(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)]


def _refuse(client: Client, reason: str) -> None:
    if client.other_packages or not client.libraries:
        for package in (client.module, *client.other_packages):
            unserved_packages.add(package)
    if refuse := getattr(_adapter(client), "refuse", None):
        refuse(reason)
    else:
        libraries.hide(_drivers(client), reason)


def _drivers(client: Client) -> set[str]:
    """Those of its libraries that tell of a GPU."""
    return {DRIVER, NVML}.intersection(client.libraries)


def _adapter(client: Client) -> object:
    return client.adapter and import_module(f"fakecuda._clients.{client.adapter}")
