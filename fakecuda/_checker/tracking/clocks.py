"""Vector clocks that share their unchanged parts, so that no step costs time for every stream.

An actor is the host or a stream. A clock is a tree, and each node records which actor made it and at which tick. A
clock that includes that tick includes the whole node, so a join visits only the nodes that neither side includes.
"""

from __future__ import annotations

from typing import Any, NamedTuple

_BITS = 5  # of an actor's number for each of the two lower levels; the top one takes the rest
_MASK = (1 << _BITS) - 1
_LEVELS = 3


class Clock(NamedTuple):
    """For each actor, how many of its steps came before. Actors are numbered from 0. A clock is never changed."""

    maker: int
    tick: int
    children: dict[int, Any]  # nodes, or ticks at the lowest level

    def tick_of(self, actor: int) -> int:
        middle = self.children.get(actor >> 2 * _BITS)
        lowest = middle and middle.children.get(actor >> _BITS & _MASK)
        return lowest.children.get(actor & _MASK, 0) if lowest else 0

    def includes(self, other: Clock) -> bool:
        return self.tick_of(other.maker) >= other.tick

    def after_step(self, actor: int) -> Clock:
        """Only the actor whose latest clock this is may take a step from it."""
        tick = self.tick_of(actor) + 1
        top, middle = actor >> 2 * _BITS, actor >> _BITS & _MASK
        branches = self.children.get(top, START).children
        lowest = Clock(actor, tick, {**branches.get(middle, START).children, actor & _MASK: tick})
        return Clock(actor, tick, {**self.children, top: Clock(actor, tick, {**branches, middle: lowest})})

    def after_waiting(self, actor: int, other: Clock) -> Clock:
        """The actor's next clock, which includes the other."""
        if self.includes(other):
            return self
        return _Join(actor, self.tick_of(actor) + 1, self, other).of(self, other, _LEVELS).after_step(actor)


START = Clock(0, 0, {})


class _Join(NamedTuple):
    actor: int
    tick: int
    first: Clock
    second: Clock

    def of(self, one: Clock, other: Clock, levels: int) -> Clock:
        """Of the nodes that the first and the second clock have in the same place."""
        if one is other or self.first.includes(other):
            return one
        if self.second.includes(one):
            return other
        children = dict(one.children)
        for key, child in other.children.items():
            own = children.setdefault(key, child)
            if own is not child:
                children[key] = self.of(own, child, levels - 1) if levels > 1 else max(own, child)
        return Clock(self.actor, self.tick, children)
