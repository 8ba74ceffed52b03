"""Turns a graph into work on streams.

Nodes that the graph leaves unordered go to different streams, so that the schedules and the checker find a missing
edge just as they find a missing event. Of two such nodes, the `late` schedule runs the later one first.
"""

from __future__ import annotations

import operator
from collections import defaultdict
from typing import NamedTuple

from fakecuda._runtime.context.contexts import Context
from fakecuda._runtime.graphs.graph import Graph, Node, Operation, Submit
from fakecuda._runtime.streams.events import Event
from fakecuda._runtime.streams.streams import STREAM_NON_BLOCKING, Stream
from fakecuda._runtime.streams.work import Work

_age = operator.attrgetter("handle")


def mark(stream: Stream) -> Event:
    event = Event(stream.context)
    event.record(stream)
    return event


class Lanes:
    """The streams of one executable. Its launches never overlap, so each uses the same ones."""

    def __init__(self) -> None:
        self._streams: dict[tuple[object, Context], Stream] = {}

    def stream(self, name: object, context: Context, parent: Work | None) -> Stream:
        if (stream := self._streams.get((name, context))) is None:
            stream = self._streams[name, context] = Stream(context, STREAM_NON_BLOCKING)
            stream.destroy()  # it still takes work, and has no handle that must be given back
        stream.parent = parent
        return stream


class _Step(NamedTuple):
    submit: Submit | None
    lane: int
    awaits: list[int]  # the numbers of earlier steps
    overlapping: Operation | None = None  # a kernel with a programmatic edge, in place of `submit`
    primary: int | None = None  # the step that it may start before the end of


def _primary(node: Node) -> Node | None:
    """No other path may lead from it to the node."""
    sources = [source for source, edge in node.dependencies.items() if edge.is_programmatic]
    return next((source for source in sources if 1 in (len(source.dependents), len(node.dependencies))), None)


_START = -1  # stands for the work before the graph


class Plan:
    """A graph as it is now, to be submitted to a stream of `context`, which is lane 0."""

    def __init__(self, graph: Graph, context: Context, lanes: Lanes) -> None:
        self._name, self._lanes = graph.handle, lanes
        self._contexts = [context]  # of each lane
        self._steps: list[_Step] = []
        self._place(graph)
        self._marked = {earlier for step in self._steps for earlier in step.awaits}

    def _place(self, graph: Graph) -> None:
        order = graph.in_order()
        numbers = {node: number for number, node in enumerate(order)}
        # A node's lane goes on with its last dependent.
        heirs = {node: max(node.dependents, key=numbers.__getitem__) for node in order if node.dependents}
        last_root = max(graph.roots, key=_age, default=None)
        idle: defaultdict[int, list[int]] = defaultdict(list)  # the lanes that have ended in each lane
        for node in order:
            context = node.operation.context or self._contexts[0]
            earlier = sorted((numbers[source] for source in node.dependencies), reverse=True)
            ended = [self._steps[number].lane for number in earlier if heirs[order[number]] is node]
            if node is last_root:
                ended = [0]
            lane = next((lane for lane in ended if self._contexts[lane] is context), None)
            if lane is None:
                lane = self._branch(idle[self._steps[earlier[0]].lane] if earlier else [], context)
            for other in ended:
                if other != lane:
                    idle[lane] += [other, *idle.pop(other, ())]
            awaits = [number for number in earlier if self._steps[number].lane != lane]
            submit = node.operation.prepare(self._lanes, context) if node.enabled else None
            step, primary = _Step(submit, lane, awaits if earlier or not lane else [_START]), _primary(node)
            if node.enabled and (primary or any(edge.is_programmatic for edge in node.dependents.values())):
                step = step._replace(overlapping=node.operation, primary=numbers[primary] if primary else None)
            self._steps.append(step)
        exits = [numbers[node] for node in reversed(order) if not node.dependents]
        self._steps.append(_Step(None, 0, [number for number in exits if self._steps[number].lane]))

    def _branch(self, idle: list[int], context: Context) -> int:
        """An idle lane has nothing in it that the branch does not follow anyway."""
        if idle and self._contexts[idle[-1]] is context:
            return idle.pop()
        self._contexts.append(context)
        return len(self._contexts) - 1

    def submit(self, stream: Stream) -> None:
        others = list(enumerate(self._contexts))[1:]
        streams = [stream, *(self._lanes.stream((self._name, lane), each, stream.parent) for lane, each in others)]
        ends = {_START: mark(stream)} if _START in self._marked else {}
        kernels: dict[int | None, Work] = {}
        triggers: dict[int | None, Event] = {}  # apart from `ends`, since only the dependent may pass one early
        for number, (submit, lane, awaits, overlapping, primary) in enumerate(self._steps):
            for earlier in awaits:
                streams[lane].follow(triggers.get(earlier, ends[earlier]) if earlier == primary else ends[earlier])
            if overlapping is not None:
                trigger = triggers[primary].marker if primary in triggers else None
                kernels[number] = overlapping.submit_overlapping(streams[lane], kernels.get(primary), trigger)
                if number in self._marked:
                    triggers[number] = mark(streams[lane])
            elif submit is not None:
                submit(streams[lane])
            if number in self._marked:
                ends[number] = mark(streams[lane])
