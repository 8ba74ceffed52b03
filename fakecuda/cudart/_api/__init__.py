"""The API's functions, by subject. `_abi/functions.py` explains their signatures; importing a module registers them."""

from fakecuda.cudart._api import (  # noqa: F401
    arrays,
    capture,
    copies,
    devices,
    errors,
    events,
    graphics,
    ipc,
    kernels,
    launches,
    libraries,
    managed,
    memory,
    memsets,
    peers,
    pools,
    properties,
    references,
    streams,
    textures,
)
from fakecuda.cudart._api.graphs import execution, nodes, structure, user_objects  # noqa: F401
