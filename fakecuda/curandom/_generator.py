"""What all cuRAND generators share: their states, and filling arrays from them."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from fakecuda import driver
from fakecuda.compiler import SourceModule
from fakecuda.curandom import _sources
from fakecuda.gpuarray import GPUArray

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

    from fakecuda.driver import Stream

# By dtype.char. The names are those of the kernels.
_REAL_NAMES = {"f": "float", "d": "double"}
_NORMAL_FORMS = [
    (real, f"{real}{pair}", f"_normal{pair}{'_double' if real == 'double' else ''}")
    for pair in ("", "2")
    for real in _REAL_NAMES.values()
]


def _kernel_suffix(what: str, data: GPUArray, names: dict[str, str]) -> str:
    if data.dtype.char not in names:
        known = ", ".join(sorted({np.dtype(char).name for char in names}))
        raise NotImplementedError(f"this generator gives {what} numbers as {known}, not as {data.dtype}")
    return names[data.dtype.char]


class Generator:
    """One cuRAND state for each thread of a launch that has one block on each multiprocessor."""

    has_box_muller: ClassVar[bool]  # whether normal numbers can be drawn in pairs
    state_type: ClassVar[str]
    generator_bits: ClassVar[int]
    _skip_format: ClassVar[str] = "Q"

    # A kernel's name, its C types, and the end of the cuRAND function's name.
    gen_info: ClassVar = [
        ("uniform_int", "unsigned int", ""),
        ("uniform_long", "unsigned long long", ""),
        ("uniform_float", "float", "_uniform"),
        ("uniform_double", "double", "_uniform_double"),
        *((f"normal_{element}", element, suffix) for _, element, suffix in _NORMAL_FORMS),
    ]
    gen_log_info: ClassVar = [(f"normal_log_{form[1]}", *form) for form in _NORMAL_FORMS]
    gen_poisson_info: ClassVar = [("poisson_int", "unsigned int", "")]
    gen_poisson_inplace_info: ClassVar = [
        (f"poisson_inplace_{element.split()[-1]}", element, "") for element in ("float", "double", "unsigned int")
    ]

    def __init__(self, own_kernels: str, **types: str) -> None:
        fillers = {fields["name"]: (template, fields, formats) for template, fields, formats in self._fillers()}
        types["state_type"] = self.state_type
        generators = "".join(template % (fields | types) for template, fields, _ in fillers.values())
        source = (_sources.random_source + own_kernels) % {"generators": generators, **types}
        self.module = SourceModule(
            f"{source}__device__ size_t state_bytes = sizeof({self.state_type});", no_extern_c=True
        )
        self.generators = {
            name: self.module.get_function(name).prepare(f"PP{formats}N") for name, (_, _, formats) in fillers.items()
        }
        self.block_count: int = driver.Context.get_device().multiprocessor_count

    def _fillers(self) -> Iterator[tuple[str, dict[str, str], str]]:
        """Each filling kernel's template, the fields for that, and the formats of its distribution's parameters."""
        for name, element, suffix in self.gen_info:
            if self.has_box_muller or not element.endswith("2"):
                yield _sources.gen_template, {"name": name, "out_type": element, "suffix": suffix}, ""
        for name, real, element, suffix in self.gen_log_info:
            if self.has_box_muller or not element.endswith("2"):
                fields = {"name": name, "in_type": real, "out_type": element, "suffix": suffix}
                yield _sources.gen_log_template, fields, 2 * real[0]
        for name, element, suffix in self.gen_poisson_info:
            yield _sources.gen_poisson_template, {"name": name, "out_type": element, "suffix": suffix}, "d"
        for name, element, suffix in self.gen_poisson_inplace_info:
            yield _sources.gen_poisson_inplace_template, {"name": name, "inout_type": element, "suffix": suffix}, ""

    @cached_property
    def generators_per_block(self) -> int:
        kernels = [self.module.get_function("prepare"), *self.generators.values()]
        return int(min(kernel.max_threads_per_block for kernel in kernels))

    @property
    def _state_count(self) -> int:
        return self.block_count * self.generators_per_block

    @cached_property
    def state(self) -> driver.DeviceAllocation:
        """The states, which a kernel of one's own can take as `state_type *`."""
        state_bytes = driver.from_device(self.module.get_global("state_bytes")[0], 1, np.uintp)
        return driver.mem_alloc(self._state_count * int(state_bytes[0]))

    def _launch(self, kernel: driver.Function, stream: Stream | None, *arguments: Any) -> None:
        kernel.prepared_async_call(
            (self.block_count, 1), (self.generators_per_block, 1, 1), stream, self.state, *arguments
        )

    def _prepare(self, offset: int, *tables: GPUArray) -> None:
        kernel = self.module.get_function("prepare").prepare(f"PN{'P' * len(tables)}n")
        self._launch(kernel, None, self._state_count, *(table.gpudata for table in tables), offset)

    def _skip(self, unit: str, distance: Any, stream: Stream | None, states: int | None = None) -> None:
        is_array = unit.endswith("_array")
        kernel = self.module.get_function(f"skip_ahead{unit}").prepare(
            ["P", "N", "P" if is_array else self._skip_format]
        )
        self._launch(kernel, stream, states or self._state_count, distance.gpudata if is_array else distance)

    def call_skip_ahead(self, i: int, stream: Stream | None = None) -> None:
        """Discard `i` numbers. As in PyCUDA, only the first block's generators do."""
        self._skip("", i, stream, self.generators_per_block)

    def call_skip_ahead_array(self, i: GPUArray, stream: Stream | None = None) -> None:
        """`call_skip_ahead` with a distance for each generator."""
        self._skip("_array", i, stream, self.generators_per_block)

    def fill_uniform(self, data: GPUArray, stream: Stream | None = None) -> None:
        """Floats above 0 and up to 1, or integers of any value."""
        names = {
            **_REAL_NAMES,
            **dict.fromkeys("iI", "int"),
            **dict.fromkeys("lLqQ" * (self.generator_bits // 64), "long"),
        }
        kernel = self.generators[f"uniform_{_kernel_suffix('uniform', data, names)}"]
        self._launch(kernel, stream, data.gpudata, data.size)

    def _fill_gaussian(self, family: str, data: GPUArray, stream: Stream | None, *parameters: float) -> None:
        name, count = f"{family}_{_kernel_suffix('normal', data, _REAL_NAMES)}", data.size
        if self.has_box_muller and count % 2 == 0:
            name, count = f"{name}2", count // 2
        self._launch(self.generators[name], stream, data.gpudata, *parameters, count)

    def fill_normal(self, data: GPUArray, stream: Stream | None = None) -> None:
        self._fill_gaussian("normal", data, stream)

    def fill_log_normal(self, data: GPUArray, mean: float, stddev: float, stream: Stream | None = None) -> None:
        self._fill_gaussian("normal_log", data, stream, mean, stddev)

    def fill_poisson(self, data: GPUArray, lambda_value: float | None = None, stream: Stream | None = None) -> None:
        """With no `lambda_value`, each element is the rate of the number that replaces it."""
        if lambda_value is None:
            name, rate = "inplace_" + _kernel_suffix("Poisson", data, {**_REAL_NAMES, "I": "int"}), []
        else:
            name, rate = _kernel_suffix("Poisson", data, {"I": "int"}), [lambda_value]
        self._launch(self.generators[f"poisson_{name}"], stream, data.gpudata, *rate, data.size)

    def gen_uniform(self, shape: Any, dtype: DTypeLike, stream: Stream | None = None) -> GPUArray:
        self.fill_uniform(result := GPUArray(shape, dtype), stream)
        return result

    def gen_normal(self, shape: Any, dtype: DTypeLike, stream: Stream | None = None) -> GPUArray:
        self.fill_normal(result := GPUArray(shape, dtype), stream)
        return result

    def gen_log_normal(
        self, shape: Any, dtype: DTypeLike, mean: float, stddev: float, stream: Stream | None = None
    ) -> GPUArray:
        self.fill_log_normal(result := GPUArray(shape, dtype), mean, stddev, stream)
        return result

    def gen_poisson(self, shape: Any, dtype: DTypeLike, lambda_value: float, stream: Stream | None = None) -> GPUArray:
        self.fill_poisson(result := GPUArray(shape, dtype), lambda_value, stream)
        return result


def require_table(table: object, name: str, dtype: DTypeLike, fits: Any) -> None:
    """`fits` judges the table's length."""
    if not (isinstance(table, GPUArray) and table.dtype == dtype and fits(table)):
        raise TypeError(f"{name} must be GPUArray of integers of right length")
