"""Which of a package's modules import which. This reads the text, so it sees Cython and imports inside functions."""

import re

SUFFIXES = (".py", ".pyx", ".pxd")
TYPE_CHECKING_BLOCK = re.compile(r"^( *)if TYPE_CHECKING:.*\n(?:\1 .*\n|\n)+", re.MULTILINE)
FROM_IMPORT = re.compile(r"^ *from ([\w.]+) c?import (\([^)]*\)|.*)", re.MULTILINE)
PLAIN_IMPORT = re.compile(r"""^ *c?import ([\w.]+)|\bimport_module\(["']([\w.]+)["']\)""", re.MULTILINE)


def import_graph(package, with_type_checking):
    """For each module of the package, those of the package that its imports run."""
    texts = {}
    for path in sorted(package.rglob("*")):
        if path.suffix in SUFFIXES:
            name = ".".join(path.relative_to(package.parent).with_suffix("").parts).removesuffix(".__init__")
            text = path.read_text()
            texts[name] = texts.get(name, "") + (text if with_type_checking else TYPE_CHECKING_BLOCK.sub("", text))
    return {name: set(_run_by(name, _named(text, texts))) & texts.keys() - {name} for name, text in texts.items()}


def _named(text, modules):
    for source, names in FROM_IMPORT.findall(text):
        for name in re.findall(r"(\w+|\*)(?: as \w+)?", re.sub("#.*", "", names)):
            yield f"{source}.{name}" if f"{source}.{name}" in modules else source
    yield from map("".join, PLAIN_IMPORT.findall(text))


def _run_by(importer, modules):
    """An import also runs the packages around the module, but for those that the importer is in."""
    for module in modules:
        yield module
        while (module := module.rpartition(".")[0]) and not f"{importer}.".startswith(f"{module}."):
            yield module


def cycles(graph):
    """The sets of modules of which each leads to all the others."""
    reach = {name: _reachable(graph, name) for name in graph}
    return {frozenset(other for other in reach[name] if name in reach[other]) for name in graph} - {frozenset()}


def _reachable(graph, start):
    found, pending = set(), [start]
    while pending:
        new = graph[pending.pop()] - found
        found |= new
        pending += new
    return found
