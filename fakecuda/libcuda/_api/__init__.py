"""The API's functions, by subject. `_abi/functions.py` explains their signatures; importing a module registers them.

An older version with parameters of its own has a function of its own, such as `cuCtxCreate_v2` or `cuMemAdvise_v1`.
"""

from fakecuda.libcuda._api import (  # noqa: F401
    arrays,
    contexts,
    copies,
    devices,
    entry_points,
    events,
    functions,
    graphics,
    graphs,
    ipc,
    launches,
    legacy_launches,
    libraries,
    logs,
    managed,
    memory,
    memsets,
    modules,
    pointers,
    pools,
    references,
    stream_values,
    streams,
    tensor_maps,
    textures,
    virtual_memory,
)
