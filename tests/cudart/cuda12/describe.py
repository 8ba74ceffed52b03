"""Makes interface.json from CUDA 12.9's wheels: describe.py FOLDER, after

pip install --target FOLDER nvidia-cuda-runtime-cu12 nvidia-cuda-nvcc-cu12
"""

import hashlib
import json
import subprocess
import sys
from pathlib import Path


def layout(tables, declared):
    """All that a value of the type is made of. A union has only its size, since either version may lack a member."""
    _, base, pointers, lengths = declared
    if base in tables["aliases"]:
        inner = layout(tables, tables["aliases"][base])
    elif base in tables["records"]:
        is_union, size, fields = tables["records"][base]
        inner = size if is_union else [size, [(field[0], at, layout(tables, field)) for field, at in fields]]
    else:
        inner = base
    return inner, pointers, lengths


def digest(tables, function):
    result, parameters = tables["functions"][function]
    return hashlib.sha1(repr([layout(tables, each) for each in (result, *parameters)]).encode()).hexdigest()[:8]


def exports(library):
    listing = subprocess.check_output(["nm", "-D", "--defined-only", library], text=True)
    return {line.split()[2].partition("@")[0] for line in listing.splitlines() if " T " in line}


def main(folder):
    sys.path.insert(0, str(Path(__file__).parents[3] / "csrc" / "bridge"))
    from compiler import Compiler
    from headers import read_headers

    nvidia, headers = Path(folder, "nvidia"), ["cuda_runtime_api.h", "driver_types.h"]
    compiler = Compiler("gcc", [nvidia / "cuda_runtime/include", nvidia / "cuda_nvcc/include"], headers)
    tables, prototypes = read_headers(compiler, headers)
    digests = {prototype.symbol: digest(tables, prototype.name) for prototype in prototypes}
    symbols = {name: digests.get(name) for name in sorted(exports(nvidia / "cuda_runtime/lib/libcudart.so.12"))}
    properties = {field[0]: at for field, at in tables["records"]["cudaDeviceProp"][2]}
    text = json.dumps({"symbols": symbols, "cudaDeviceProp": properties}, indent=0)
    Path(__file__).with_name("interface.json").write_text(text + "\n")


if __name__ == "__main__":
    main(sys.argv[1])
