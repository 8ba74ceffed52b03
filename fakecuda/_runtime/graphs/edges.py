"""The kinds of nodes, and of the edges between them."""

from __future__ import annotations

import enum
from collections.abc import Iterable
from typing import NamedTuple

from fakecuda._runtime.errors import Code, CudaError, invalid_value, member


class NodeType(enum.Enum):
    """The numbers are the same in the driver API and the runtime API."""

    KERNEL = 0
    MEMCPY = 1
    MEMSET = 2
    HOST = 3
    GRAPH = 4
    EMPTY = 5
    WAIT_EVENT = 6
    EVENT_RECORD = 7
    MEM_ALLOC = 10
    MEM_FREE = 11
    BATCH_MEM_OP = 12
    CONDITIONAL = 13

    def __str__(self) -> str:
        return self.name.lower().replace("_", " ")


class Port(enum.IntEnum):
    """The moment in a node's run that an edge starts from."""

    END = 0
    TRIGGER = 1  # every block of a kernel has called cudaTriggerProgrammaticLaunchCompletion
    LAUNCH_COMPLETION = 2  # every block of a kernel has started


class EdgeData(NamedTuple):
    """Other edges than the plain one permit an overlap. Only a programmatic one gets it."""

    port: Port = Port.END
    is_programmatic: bool = False

    def fits(self, source: NodeType, target: NodeType) -> bool:
        if self.is_programmatic:
            return self.port is not Port.END and source is target is NodeType.KERNEL
        return self.port is Port.END or (self.port is Port.LAUNCH_COMPLETION and source is NodeType.KERNEL)

    @classmethod
    def described(cls, from_port: int, to_port: int, edge_type: int) -> EdgeData:
        if to_port or edge_type > 1:
            raise invalid_value(f"an edge cannot have the type {int(edge_type)} and lead to port {to_port}")
        return cls(member(Port, from_port), bool(edge_type))


PLAIN_EDGE = EdgeData()


def check_lossless(edges: Iterable[EdgeData]) -> None:
    if any(edge != PLAIN_EDGE for edge in edges):
        raise CudaError(Code.LOSSY_QUERY, "an edge is not a plain one, and there is no array for its data")
