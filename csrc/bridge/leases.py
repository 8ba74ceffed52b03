"""Entry points that repeat their last answer without Python, for the queries that clients make at every step.

Such a frame ends in a `struct lease`, which Python fills if the answer holds for this thread until the runtime's
revision changes (`fakecuda/_runtime/revision.py`). Every pointer parameter is an output.
"""

from __future__ import annotations

from headers import Prototype

_ENTRY_POINT = """
EXPORT {result} entry{index}({parameters}) __asm__("{symbol}");
{result} entry{index}({parameters}) {{
    static _Thread_local struct {{ struct lease lease; {kept} }} last;
    if (lease_holds(&last.lease){is_same_question}) {{
        {repeat}
        return 0;
    }}
    struct {{ SLOT({result}) result; {slots} struct lease lease; }} frame = {{0{values}}};
    enum outcome outcome = call_bridge(&fakecuda_library, {index}, &frame);
    if (outcome != RAN) return failures[outcome];
    last.lease = frame.lease;
    {keep}
    return frame.result;
}}
"""


def leased_entry_point(index: int, prototype: Prototype) -> str:
    parameters = {f"a{position}": c_type for position, c_type in enumerate(prototype.parameters)}
    outputs = [name for name, c_type in parameters.items() if c_type.rstrip().endswith("*")]
    was_written = {name: f"last.lease.written & {1 << number}" for number, name in enumerate(outputs)}
    return _ENTRY_POINT.format(
        index=index,
        result=prototype.result,
        symbol=prototype.symbol,
        parameters=", ".join(f"__typeof__({c_type}) {name}" for name, c_type in parameters.items()) or "void",
        kept=" ".join([*(f"SLOT({name}) {name};" for name in parameters), *(f"SLOT(*{n}) at_{n};" for n in outputs)]),
        is_same_question="".join(
            f" && !{name} == !last.{name}" if name in outputs else f" && {name} == last.{name}" for name in parameters
        ),
        repeat=" ".join(f"if ({was_written[name]}) *{name} = last.at_{name};" for name in outputs),
        slots=" ".join(f"SLOT({name}) {name};" for name in parameters),
        values="".join(f", {name}" for name in parameters),
        keep=" ".join(
            [
                *(f"last.{name} = {name};" for name in parameters),
                *(f"if ({was_written[name]}) last.at_{name} = *{name};" for name in outputs),
            ]
        ),
    )
