"""The modifiers that give an instruction's memory order and scope, and the fences that an order implies."""

from __future__ import annotations

from fakecuda._ptx.ir import Fence, Order, ProxyFence, Scope
from fakecuda._ptx.lowering.builder import Builder
from fakecuda._ptx.lowering.registry import lowers

_ORDERS = {order.name.lower(): order for order in Order}
_SCOPES = {"cta": Scope.CTA, "cluster": Scope.CLUSTER, "gpu": Scope.GPU, "sys": Scope.SYS}
_IMPLIED_SCOPES = {Order.WEAK: Scope.THREAD, Order.VOLATILE: Scope.SYS}
ORDER_WORDS = ("weak", "volatile", "relaxed", "acquire", "release", "acq_rel", "mmio", *_SCOPES)


def read_ordering(builder: Builder, default: Order, *others: Order) -> tuple[Order, Scope]:
    """The instruction is refused if its order is none of these."""
    order, scope = default, Scope.GPU
    for word in builder.words:
        order, scope = _ORDERS.get(word, order), _SCOPES.get(word, scope)
    if order is not default and order not in others:
        raise builder.unsupported()
    return order, _IMPLIED_SCOPES.get(order, scope)


def fence_before(builder: Builder, order: Order, scope: Scope) -> None:
    if order in (Order.RELEASE, Order.ACQ_REL):
        builder.emit(Fence(order, scope))


def fence_after(builder: Builder, order: Order, scope: Scope) -> None:
    if order in (Order.ACQUIRE, Order.ACQ_REL):
        builder.emit(Fence(order, scope))


@lowers("membar")
def _memory_barrier(builder: Builder) -> None:
    builder.emit(Fence(*read_ordering(builder, Order.SC)))


@lowers("fence")
def _fence(builder: Builder) -> None:
    if "proxy" in builder.words:
        builder.emit(ProxyFence())
    if "async" not in builder.words:
        builder.emit(Fence(*read_ordering(builder, Order.ACQ_REL, Order.SC, Order.ACQUIRE, Order.RELEASE)))
