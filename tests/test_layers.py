"""The shape of the package: imports go down only, no façade imports another, and none goes in a circle."""

from pathlib import Path

import pytest
from support.imports import cycles, import_graph

PACKAGE = Path(__file__).parents[1] / "fakecuda"
FACADES = "every name that is not listed"
LAYERS = [
    {"_version", "_errors", "_settings", "_timing", "_hardware", "_pvt_struct"},
    {"_ptx"},
    {"_compile", "_executor"},
    {"_runtime"},
    {"_checker", "_profiler"},
    {"_start", "_abi", "_native"},
    {"_cuda_abi"},
    {"_math"},
    {FACADES},
    {"_install", "_clients", "_stand_ins", "_cli", "_pytest_plugin", "__main__"},
]
# These are one façade. Any other name in that layer is a façade by itself.
PYCUDA = {
    *("autoinit", "autoprimaryctx", "characterize", "compiler", "compyte", "cumath", "curandom", "debug", "driver"),
    *("elementwise", "gl", "gpuarray", "reduction", "scan", "sparse", "tools", "_cluda", "_driver", "_mymako"),
    *("_autocontext", "_shortcuts"),
}


def top_name(module):
    return module.partition(".")[2].partition(".")[0]


def layer(name):
    listed = any(name in names for names in LAYERS)
    return next(index for index, names in enumerate(LAYERS) if (name if listed else FACADES) in names)


def facade(name):
    if LAYERS[layer(name)] == {FACADES}:
        return "PyCUDA" if name in PYCUDA else name


@pytest.fixture(scope="module")
def imports():
    graph = import_graph(PACKAGE, with_type_checking=True)
    pairs = [(module, other) for module in graph for other in graph[module] if top_name(module) and top_name(other)]
    assert len(pairs) > 1000
    return pairs


def test_no_layer_imports_one_above_it(imports):
    assert [(module, other) for module, other in imports if layer(top_name(other)) > layer(top_name(module))] == []


def test_no_facade_imports_another(imports):
    assert [pair for pair in imports if len({facade(top_name(module)) for module in pair} - {None}) > 1] == []


def test_only_the_interpreter_depends_on_its_own_passes(imports):
    portable = tuple(f"fakecuda._ptx.{name}" for name in ("parsing", "ir", "lowering", "analysis", "passes", "table"))
    used = {other for module, other in imports if module.startswith(portable)}
    assert "fakecuda._ptx.ir" in used
    assert not [other for other in used if other.startswith(("fakecuda._ptx.interpreter", "fakecuda._ptx.decode"))]


def test_no_imports_go_in_a_circle():
    assert list(map(sorted, cycles(import_graph(PACKAGE, with_type_checking=False)))) == []


@pytest.mark.parametrize(
    ("name", "text", "is_circular"),
    [
        ("b.py", "import os", False),
        ("b.py", "def late():\n    from top import a", True),
        ("b.py", "from top import (\n    other,  # first\n    a as again,\n)", True),
        ("b.py", "import_module('top.a')", True),
        ("b.pyx", "from top.a cimport thing", True),
        ("b.pxd", "cimport top.a", True),
        ("b.py", "from top.inner.leaf import thing", True),
        ("b.py", "if TYPE_CHECKING:\n    import os\n\n    from top import a\n", False),
        ("b.py", "if TYPE_CHECKING:\n    import os\n\ndef late():\n    from top import a\n", True),
    ],
)
def test_hidden_cycles_are_found(tmp_path, name, text, is_circular):
    files = {"a.py": "from top import b", "inner/__init__.py": "import top.a", "inner/leaf.py": "", name: text}
    for path, content in files.items():
        (tmp_path / "top" / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "top" / path).write_text(content)
    assert bool(cycles(import_graph(tmp_path / "top", with_type_checking=False))) == is_circular
