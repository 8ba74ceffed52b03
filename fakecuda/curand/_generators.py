"""A generator: its options, and the sequence that they have started."""

from __future__ import annotations

from collections.abc import Callable

from fakecuda import _runtime as rt
from fakecuda._math import Address, Call, DType, Failure, LibraryHandle, vector
from fakecuda._runtime.errors import unsupported
from fakecuda._runtime.handles import Handled
from fakecuda._runtime.streams.capture_modes import refuse_unsafe_call
from fakecuda.curand._library import Ordering, RngType, Status
from fakecuda.curand._nvidia import SOBOL_DIMENSIONS, NvidiaGenerator
from fakecuda.curand._sequences.base import Draw, Sequence
from fakecuda.curand._sequences.by_inversion import Mt19937, Mtgp32, Sobol
from fakecuda.curand._sequences.mrg32k3a import Mrg32k3a
from fakecuda.curand._sequences.philox import Philox
from fakecuda.curand._sequences.xorwow import Xorwow

_DEFAULTS = {
    RngType.CURAND_RNG_PSEUDO_DEFAULT: RngType.CURAND_RNG_PSEUDO_XORWOW,
    RngType.CURAND_RNG_QUASI_DEFAULT: RngType.CURAND_RNG_QUASI_SOBOL32,
}
_PSEUDO_ORDERINGS = ("PSEUDO_BEST", "PSEUDO_DEFAULT", "PSEUDO_LEGACY")
_FURTHER_ORDERINGS = {"XORWOW": ("PSEUDO_SEEDED", "PSEUDO_DYNAMIC"), "MT19937": ()}


class HostGenerator(Handled):
    """NVIDIA's own, behind a handle that is checked. It needs no device."""

    noun = "a cuRAND generator"

    def __init__(self, rng_type: int) -> None:
        self.nvidias = NvidiaGenerator(rng_type)
        rt.handles.add(self)
        rt.handles.keep(self)

    def destroy(self) -> None:
        rt.handles.remove(self)


class Generator(LibraryHandle):
    noun = HostGenerator.noun
    stale_code = rt.Code.NOT_INITIALIZED

    def __init__(self, rng_type: int) -> None:
        if not isinstance(rng_type, RngType):
            raise Failure(Status.CURAND_STATUS_TYPE_ERROR, f"{rng_type} is not a curandRngType_t")
        if rng_type == RngType.CURAND_RNG_TEST:
            raise unsupported("CURAND_RNG_TEST")
        _, _, family, self.algorithm = _DEFAULTS.get(rng_type, rng_type).name.split("_", 3)
        self.is_quasi = family == "QUASI"
        self._is_twister = self.algorithm in ("MTGP32", "MT19937")
        self._seed, self._offset, self._dimensions = 0, 0, 1
        self._ordering = "QUASI_DEFAULT" if self.is_quasi else "PSEUDO_DEFAULT"
        self._sequence: Sequence | None = None
        self._needs_seeding = True
        super().__init__()

    def set_seed(self, seed: int) -> None:
        self._require(not self.is_quasi, "has no seed")
        if seed != self._seed:
            self._refuse_if_used("a new seed", "MT19937")
            self._restart()
            self._seed = seed

    def set_offset(self, offset: int) -> None:
        self._require(not self._is_twister, "has no offset")
        self._restart()
        self._offset = offset

    def set_dimensions(self, dimensions: int) -> None:
        self._require(self.is_quasi, "has no dimensions")
        if not 1 <= dimensions <= SOBOL_DIMENSIONS:
            raise Failure(Status.CURAND_STATUS_OUT_OF_RANGE, f"there can be 1 to {SOBOL_DIMENSIONS} dimensions")
        self._restart()
        self._dimensions = dimensions

    def set_ordering(self, ordering: int) -> None:
        name = ordering.name.removeprefix("CURAND_ORDERING_") if isinstance(ordering, Ordering) else str(ordering)
        pseudo = (*_PSEUDO_ORDERINGS, *_FURTHER_ORDERINGS.get(self.algorithm, ["PSEUDO_DYNAMIC"]))
        if name not in (["QUASI_DEFAULT"] if self.is_quasi else pseudo):
            raise Failure(Status.CURAND_STATUS_OUT_OF_RANGE, f"{self.algorithm} does not have the ordering {name}")
        if name == "PSEUDO_DYNAMIC":
            raise unsupported("CURAND_ORDERING_PSEUDO_DYNAMIC, whose numbers depend on the GPU,")
        if name != self._ordering:
            self._refuse_if_used("a new ordering", "MT19937", "MTGP32")
            self._restart()
            self._ordering = name

    def generate_seeds(self) -> None:
        if not self._is_twister:
            self._restart()
        self._started()

    def generate(self, output: Address, count: int, dtype: DType, request: Callable[[Sequence], Draw]) -> None:
        if count % self._dimensions:
            detail = f"{count} numbers are not whole points of {self._dimensions} dimensions"
            raise Failure(Status.CURAND_STATUS_LENGTH_NOT_MULTIPLE, detail)
        call = Call(self)
        if self._is_twister and call.stream.capture is not None:
            raise unsupported(f"capturing {self.algorithm} in a graph")
        target = call.writes(vector("outputPtr", output, dtype, count))
        draw = request(self._started())
        call.submit(lambda: target.store(draw().reshape(-1)))

    def check_words(self, bits: int) -> None:
        self._require(self.algorithm.endswith("SOBOL64") == (bits == 64), f"has no {bits}-bit words")

    def check_normal_pairs(self, output: Address, count: int, dtype: DType) -> None:
        if self.algorithm in ("XORWOW", "MRG32K3A"):
            if count % 2:
                detail = f"{self.algorithm} makes normal numbers in pairs, and the count is {count}"
                raise Failure(Status.CURAND_STATUS_LENGTH_NOT_MULTIPLE, detail)
            if output % (2 * dtype.itemsize):
                raise rt.invalid_value(f"outputPtr is not aligned to a pair's {2 * dtype.itemsize} bytes")

    def _require(self, condition: bool, lack: str) -> None:
        if not condition:
            raise Failure(Status.CURAND_STATUS_TYPE_ERROR, f"{self.algorithm} {lack}")

    def _refuse_if_used(self, change: str, *algorithms: str) -> None:
        """A GPU mixes words that it has made already into what follows, by a rule that we do not know."""
        if self.algorithm in algorithms and self._sequence is not None and self._sequence.offset:
            raise unsupported(f"{change} for {self.algorithm} once it has generated numbers")

    def _restart(self) -> None:
        """The next call seeds again. As in cuRAND, the offset stays where the calls so far have moved it."""
        if self._sequence is not None and not self._needs_seeding:
            self._offset, self._needs_seeding = self._sequence.offset % 2**64, True

    def _started(self) -> Sequence:
        if self._needs_seeding and not self.is_quasi:
            if self._sequence is None:
                refuse_unsafe_call()  # a GPU allocates the state now
            if self.stream().capture is not None:  # each launch would seed again
                raise unsupported("seeding a generator in a graph. Call curandGenerateSeeds before the capture")
        if self._sequence is None or self._needs_seeding:
            self._sequence, self._needs_seeding = self._new_sequence(), False
        return self._sequence

    def _new_sequence(self) -> Sequence:
        is_legacy = self._ordering == "PSEUDO_LEGACY"
        if self.algorithm == "MTGP32":
            return Mtgp32(self._seed, is_legacy, self._sequence if isinstance(self._sequence, Mtgp32) else None)
        if self.algorithm == "MT19937":
            return Mt19937(self._seed, is_legacy)
        if self.is_quasi:
            return Sobol(int(self.algorithm[-2:]), "SCRAMBLED" in self.algorithm, self._dimensions, self._offset)
        if self.algorithm == "XORWOW":
            return Xorwow(self._seed, self._offset, self._ordering == "PSEUDO_SEEDED")
        if self.algorithm == "MRG32K3A":
            return Mrg32k3a(self._seed, self._offset, is_legacy)
        return Philox(self._seed, self._offset)


def find_generator(handle: int) -> Generator | HostGenerator:
    return rt.handles.get(HostGenerator, handle) or rt.by_handle(Generator, handle)
