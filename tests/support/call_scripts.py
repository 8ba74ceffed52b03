"""Short scripts of calls to cuSOLVER and cuSPARSE, which run through ctypes on a GPU and here alike.

A script has one call to a line: the function, then its arguments by name. `{t}` is the letter of the type, and `{or}`
and `{sy}` become `un` and `he` for complex types. An argument is one of these:

    a number, or the name of one        the name of an array, which is in device memory unless it is a `Host`
    &name, an output such as a handle   work, work2, hwork: as large as `size`, `size2` and `hsize` say

To record on a GPU, in tests/: python -m support.call_scripts cusolver/solver_cases.py > cusolver/h100.jsonl
"""

import ctypes
import functools
import json
import multiprocessing
import os
import runpy
import signal
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np

DTYPES = {"S": np.float32, "D": np.float64, "C": np.complex64, "Z": np.complex128}
DATA_TYPES = {"S": 0, "D": 1, "C": 4, "Z": 5}
SONAMES = {"cuda": "libcudart.so.13", "cusolver": "libcusolver.so.12", "cusparse": "libcusparse.so.12"}
UNSET, PADDING, UNREAD = 99, 77, 55
LARGEST_IN_FULL = 100
ZERO_PIVOT, CAPTURE_INVALIDATED = 9, 901


class Host(NamedTuple):
    array: np.ndarray


class Pointers(NamedTuple):
    """A device array of pointers into another."""

    name: str
    count: int


class Case(NamedTuple):
    name: str
    script: str
    letter: str
    values: dict
    only_statuses: bool = False
    may_fault: bool = False


def unset(count, dtype):
    return np.full(count, UNSET, dtype)


def numbers(shape, letter, seed=0):
    real, imaginary = np.random.RandomState(seed).uniform(-2, 2, (2, *np.atleast_1d(shape))).round(2)
    return (real + 1j * imaginary if letter in "CZ" else real).astype(DTYPES[letter])


def by_columns(matrix):
    """With a leading dimension of one more than its rows."""
    return np.pad(matrix, [(0, 1), (0, 0)], constant_values=PADDING).ravel("F")


class Cases(list):
    def add(self, title, script, values, letters="DC", flags=(), **changes):
        """`values` makes the arguments for a type. It gets the changes that it has parameters for."""
        parameters = values.__code__.co_varnames[1 : values.__code__.co_argcount]
        label = " ".join(f"{name}={value}" for name, value in changes.items())
        for letter in letters:
            made = values(letter, **{name: value for name, value in changes.items() if name in parameters})
            made |= {name: value for name, value in changes.items() if name not in parameters}
            self.append(Case(f"{title} {letter} {label}".strip(), script, letter, made, *flags))

    def add_routine(self, title, script, values, variants=(), mistakes="", faults=""):
        """A mistake, such as `n=-1`, replaces one argument and leaves the others as they were."""
        self.add(title, script, values, "SDCZ")
        self.add(title, script, values, "D", [True], captured=1)
        for variant in variants:
            self.add(title, script, values, **variant)
        for words, may_fault in (mistakes, False), (faults, True):
            for word in words.split():
                name, _, value = word.partition("=")
                made = values("D") | {name: value if value == "short" else int(value)}
                self.append(Case(f"{title} D with {word}", script, "D", made, True, may_fault))


@functools.cache
def function(name):
    return getattr(ctypes.CDLL(next(SONAMES[prefix] for prefix in SONAMES if name.startswith(prefix))), name)


def call(name, *arguments):
    return function(name)(*(ctypes.c_int64(each) if isinstance(each, int) else each for each in arguments))


def create(name, *arguments):
    cell = ctypes.c_int64()
    assert call(name, ctypes.byref(cell), *arguments) == 0, name
    return cell.value


class Run:
    def __init__(self, case):
        self.case, self.values = case, dict(case.values)
        self.cells, self.addresses, self.hosts = {}, {}, {}
        self.library = next(prefix for prefix in ("cusolverDn", "cusolverSp", "cusparse") if prefix in case.script)
        self.handle = create(f"{self.library}Create")
        self.stream = create("cudaStreamCreate")
        call(f"{self.library}SetStream", self.handle, self.stream)
        self.values = {"h": self.handle, "T": DATA_TYPES[case.letter], "R": int(case.letter in "DZ")} | self.values
        for name, value in self.values.items():
            if isinstance(value, Host):
                self.hosts[name] = value.array.copy()
            elif isinstance(value, np.ndarray):
                self.upload(name, value)
        for name, value in self.values.items():
            if isinstance(value, Pointers):
                step = getattr(self.values[value.name], "nbytes", 0) // value.count
                self.upload(name, self.addresses.get(value.name, 0) + step * np.arange(value.count))

    def upload(self, name, array):
        self.addresses[name] = create("cudaMalloc", max(array.nbytes, 1))
        call("cudaMemcpy", self.addresses[name], array.ctypes.data, array.nbytes, 1)

    def size(self, name):
        size = self.cells[name].value if name in self.cells else 0
        return size if 0 <= size < 1 << 30 else 0

    def argument(self, word):
        if word[0] == "&":
            return ctypes.byref(self.cells.setdefault(word[1:], ctypes.c_int64()))
        if word in self.hosts:
            return self.hosts[word].ctypes.data
        if word in self.addresses:
            return self.addresses[word]
        value = self.values.get(word)
        if isinstance(value, str):
            return self.size("size") - 1 if value == "short" else self.argument(value)
        if value is not None:
            return value
        if word == "lwork":
            return self.size("size")
        if word in self.cells:
            return self.cells[word].value
        if "work" not in word:
            return int(word)
        is_in_elements = self.library == "cusolverDn" and "&hsize" not in self.case.script and "iter" not in self.values
        unit = np.dtype(DTYPES[self.case.letter]).itemsize if is_in_elements else 1
        size = self.size(word.replace("work", "size")) * unit or 1 << 16
        if word == "hwork":
            self.hosts[word] = np.zeros(size, np.uint8)
        else:
            self.addresses[word] = create("cudaMalloc", size)
        return self.argument(word)

    def lines(self):
        letter, is_real = self.case.letter, self.case.letter in "SD"
        names = {"t": letter, "or": "or" if is_real else "un", "sy": "sy" if is_real else "he"}
        return [line.split() for line in self.case.script.format_map(self.values | names).splitlines() if line.strip()]

    def calls(self):
        """With `captured`, the script's last call is made in a capture, and the graph is launched."""
        statuses, lines = [], self.lines()
        for line in lines:
            name, arguments = line[0], [self.argument(word) for word in line[1:]]
            if self.values.get("captured") and line is lines[-1]:
                graph = ctypes.c_int64()
                call("cudaStreamBeginCapture", self.stream, 0)
                statuses += [call(name, *arguments), call("cudaStreamEndCapture", self.stream, ctypes.byref(graph))]
                if statuses[-2:] == [0, 0]:
                    call("cudaGraphLaunch", create("cudaGraphInstantiate", graph, 0), self.stream)
                continue
            statuses.append(call(name, *arguments))
            if statuses[-1] and "ufferSize" not in name and not ("zeroPivot" in name and statuses[-1] == ZERO_PIVOT):
                break
        return statuses

    def answer(self):
        answer = {"statuses": self.calls(), "fault": call("cudaDeviceSynchronize")}
        if answer["fault"]:
            return answer
        answer["sizes"] = [cell.value for name, cell in self.cells.items() if "size" in name]
        answer["changed"] = {}
        for name, value in self.values.items():
            before = value.array if isinstance(value, Host) else value
            if isinstance(before, np.ndarray) and (name == "info" or not self.case.only_statuses):
                after = self.hosts.get(name, np.empty_like(before))
                if name not in self.hosts:
                    call("cudaMemcpy", after.ctypes.data, self.addresses[name], after.nbytes, 2)
                if after.tobytes() != before.tobytes():
                    answer["changed"][name] = summary(after, before)
        for address in self.addresses.values():
            call("cudaFree", address)
        call(f"{self.library}Destroy", self.handle)
        call("cudaStreamDestroy", self.stream)
        call("cudaGetLastError")
        return answer


def summary(array, before):
    """Of a large array: how many of the markers are left, and its norm without them."""
    if array.size > LARGEST_IN_FULL:
        is_marker = np.isin(before, [UNSET, PADDING, UNREAD]) & (array == before)
        return [int(is_marker.sum()), float(f"{np.linalg.norm(array[~is_marker]):.6g}")]
    parts = array.view(array.real.dtype).tolist()
    return [int(part) if float(part).is_integer() and abs(part) < 1e9 else float(f"{part:.6g}") for part in parts]


def record_some(cases, path, deadline):
    """A fault ends a process, so a child runs the cases until one does."""
    while cases and time.time() < deadline:
        with open(path) as log:
            done = len(log.readlines())
        if not (child := os.fork()):
            os.dup2(2, 1)  # the libraries print some errors
            with open(path, "a", buffering=1) as log:
                for case in cases:
                    signal.alarm(15)
                    answer = Run(case).answer()
                    print(json.dumps({"case": case.name} | answer, separators=(",", ":")), file=log)
                    # After a capture that failed, cuSOLVER fails its next call too.
                    if answer["fault"] or answer["statuses"][-1] == CAPTURE_INVALIDATED or time.time() > deadline:
                        break
            os._exit(0)
        status = os.waitpid(child, 0)[1]
        with open(path, "r+") as log:
            cases = cases[len(log.readlines()) - done :]
            if status:
                print(json.dumps({"case": cases.pop(0).name, "signal": status & 127}), file=log)


def record(cases, processes=6, seconds=50):
    cases = sorted(cases, key=lambda case: case.may_fault)
    for soname in SONAMES.values():
        ctypes.CDLL(soname)
    context, deadline = multiprocessing.get_context("fork"), time.time() + seconds
    with tempfile.TemporaryDirectory() as folder:
        logs, workers = [Path(folder, str(index)) for index in range(processes)], []
        for index, log in enumerate(logs):
            log.touch()
            workers.append(context.Process(target=record_some, args=(cases[index::processes], log, deadline)))
            workers[-1].start()
        for worker in workers:
            worker.join()
        print(*sorted(line for log in logs for line in log.read_text().splitlines()), sep="\n")


if __name__ == "__main__":
    from support import call_scripts  # the cases' classes are this module's, and not those of __main__

    call_scripts.record(runpy.run_path(sys.argv[1])["CASES"])
