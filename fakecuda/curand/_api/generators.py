from __future__ import annotations

from collections.abc import Callable

from fakecuda._abi import needs
from fakecuda._math import Failure
from fakecuda._math.library import serving
from fakecuda._runtime import Code
from fakecuda.curand._generators import Generator, HostGenerator, find_generator
from fakecuda.curand._library import Status, api, types


@api
def curandGetVersion() -> int:
    return int(types.CURAND_VERSION)


@api
def curandGetProperty(typename: int) -> int:
    version = (types.CURAND_VER_MAJOR, types.CURAND_VER_MINOR, types.CURAND_VER_PATCH)
    if typename not in range(len(version)):
        raise Failure(Status.CURAND_STATUS_OUT_OF_RANGE, f"{typename} is not a libraryPropertyType")
    return int(version[typename])


@api
@needs("generator", status=Code.NOT_INITIALIZED)
def curandCreateGenerator(rng_type: int) -> int:
    return Generator(rng_type).handle


@api
@needs("generator", status=Code.NOT_INITIALIZED)
def curandCreateGeneratorHost(rng_type: int) -> int:
    return HostGenerator(rng_type).handle


@api
def curandDestroyGenerator(generator: int) -> None:
    find_generator(generator).destroy()


@api
def curandSetStream(generator: int, stream: int) -> None:
    if isinstance(found := find_generator(generator), Generator):
        found.stream_handle = stream


@api
def curandSetPseudoRandomGeneratorSeed(generator: int, seed: int) -> None:
    _configure(generator, Generator.set_seed, seed)


@api
def curandSetGeneratorOffset(generator: int, offset: int) -> None:
    _configure(generator, Generator.set_offset, offset)


@api
def curandSetGeneratorOrdering(generator: int, order: int) -> None:
    _configure(generator, Generator.set_ordering, order)


@api
def curandSetQuasiRandomGeneratorDimensions(generator: int, num_dimensions: int) -> None:
    _configure(generator, Generator.set_dimensions, num_dimensions)


@api
def curandGenerateSeeds(generator: int) -> None:
    _configure(generator, Generator.generate_seeds)


def _configure(handle: int, method: Callable[..., None], *arguments: int) -> None:
    if isinstance(generator := find_generator(handle), HostGenerator):
        generator.nvidias.call(serving.function, *arguments)
    else:
        method(generator, *arguments)
