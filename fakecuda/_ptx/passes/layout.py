"""Orders a routine's blocks so that running the lowest address first reconverges.

Each block comes after all that lead to it, each loop is contiguous with its exits after it, and only a loop's last
block jumps back. The compiler's own order will not do: it puts cold blocks after `ret` and jumps back from them.
"""

from __future__ import annotations

import heapq
from collections import Counter

from fakecuda._ptx import limits
from fakecuda._ptx.analysis.graphs import strong_components
from fakecuda._ptx.errors import PtxError
from fakecuda._ptx.ir import BasicBlock, Call, Jump, Loop, Routine


def lay_out(routine: Routine) -> None:
    _skip_empty_blocks(routine)
    _join_chains(routine)
    position = {block: index for index, block in enumerate(routine.blocks)}
    routine.blocks = _order(routine, routine.blocks, None, position, 0)


def _skip_empty_blocks(routine: Routine) -> None:
    destination: dict[BasicBlock, BasicBlock] = {}

    def resolve(block: BasicBlock) -> BasicBlock:
        chain: dict[BasicBlock, None] = {}
        while not block.ops and isinstance(block.end, Jump) and block not in chain and block not in destination:
            chain[block] = None
            block = block.successors[0]
        block = destination.get(block, block)
        destination.update(dict.fromkeys(chain, block))
        return block

    reached, pending = {routine.blocks[0]}, [routine.blocks[0]]
    while pending:
        block = pending.pop()
        if not isinstance(block.end, Call):  # its callee knows the block that it returns to
            block.successors = [resolve(successor) for successor in block.successors]
        pending += [successor for successor in dict.fromkeys(block.successors) if successor not in reached]
        reached.update(block.successors)
    routine.blocks = [block for block in routine.blocks if block in reached]


def _join_chains(routine: Routine) -> None:
    """Debug labels cut the code into many small blocks, and registers that live within one block are cheaper."""
    entries = Counter(successor for block in routine.blocks for successor in block.successors)
    absorbed: set[BasicBlock] = set()
    for block in routine.blocks:
        while block not in absorbed and isinstance(block.end, Jump):
            following = block.successors[0]
            if entries[following] > 1 or following is block:
                break
            block.ops += following.ops
            block.end, block.successors, block.callee = following.end, following.successors, following.callee
            absorbed.add(following)
    routine.blocks = [block for block in routine.blocks if block not in absorbed]


def _order(
    routine: Routine, blocks: list[BasicBlock], header: BasicBlock | None, position: dict[BasicBlock, int], depth: int
) -> list[BasicBlock]:
    """Sort `blocks` topologically, ignoring the edges to `header`, with each cycle among them as one nested loop."""
    if depth > limits.LOOP_DEPTH:
        raise PtxError(f"the loops of {routine.function.name} are nested more than {limits.LOOP_DEPTH} deep")
    inside = set(blocks) - {header}
    edges = {block: [successor for successor in block.successors if successor in inside] for block in blocks}
    components = strong_components(blocks, edges.__getitem__)
    component_of = {block: index for index, component in enumerate(components) for block in component}
    crossings = [
        [successor for block in component for successor in edges[block] if component_of[successor] != index]
        for index, component in enumerate(components)
    ]
    entered = {successor for successors in crossings for successor in successors}
    waiting = Counter(component_of[successor] for successors in crossings for successor in successors)
    first = [min(position[block] for block in component) for component in components]
    ready = sorted((first[index], index) for index in range(len(components)) if not waiting[index])
    ordered: list[BasicBlock] = []
    while ready:
        _, index = heapq.heappop(ready)
        component = components[index]
        if len(component) == 1 and component[0] not in edges[component[0]]:
            component[0].loop_depth = depth
            ordered += component
        else:
            start = min(entered.intersection(component) or component, key=position.__getitem__)
            ordered += _close_loop(routine, _order(routine, component, start, position, depth + 1))
        for successor in crossings[index]:
            waiting[component_of[successor]] -= 1
            if not waiting[component_of[successor]]:
                heapq.heappush(ready, (first[component_of[successor]], component_of[successor]))
    return ordered


def _close_loop(routine: Routine, blocks: list[BasicBlock]) -> list[BasicBlock]:
    """Lanes that `continue` must wait at the loop's end for the others, or they would run an iteration ahead."""
    header, last = blocks[0], blocks[-1]
    if last.loop_depth > header.loop_depth or any(header in block.successors for block in blocks[:-1]):
        latch = BasicBlock()
        latch.end, latch.loop_depth = Jump(statement=last.end.statement), header.loop_depth
        for block in blocks:
            block.successors = [latch if successor is header else successor for successor in block.successors]
        latch.successors = [header]
        blocks = [*blocks, latch]
    routine.loops.append(Loop(blocks))
    return blocks
