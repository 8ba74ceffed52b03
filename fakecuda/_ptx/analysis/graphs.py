"""Graph algorithms that the passes share."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import TypeVar

Node = TypeVar("Node", bound=Hashable)


def strong_components(nodes: Iterable[Node], successors: Callable[[Node], Iterable[Node]]) -> list[list[Node]]:
    """Tarjan's algorithm, without recursion. A component comes after all that it can reach."""
    number: dict[Node, int] = {}
    lowest: dict[Node, int] = {}  # only of nodes whose component is still open
    pending: list[Node] = []
    components: list[list[Node]] = []
    path: list[tuple[Node, Iterator[Node], int]] = []

    def visit(node: Node) -> None:
        number[node] = lowest[node] = len(number)
        path.append((node, iter(successors(node)), len(pending)))
        pending.append(node)

    for root in nodes:
        if root not in number:
            visit(root)
        while path:
            node, remaining, position = path[-1]
            for successor in remaining:
                if successor not in number:
                    visit(successor)
                    break
                lowest[node] = min(lowest[node], lowest.get(successor, lowest[node]))
            else:
                path.pop()
                if lowest[node] < number[node]:
                    lowest[path[-1][0]] = min(lowest[path[-1][0]], lowest[node])
                    continue
                components.append(pending[position:])
                for member in pending[position:]:
                    del lowest[member]
                del pending[position:]
    return components


def members(bits: int) -> Iterator[int]:
    """The positions of the ones in `bits`."""
    digits = bin(bits)[:1:-1]
    position = digits.find("1")
    while position >= 0:
        yield position
        position = digits.find("1", position + 1)
