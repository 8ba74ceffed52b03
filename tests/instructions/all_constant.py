"""Applies instructions to constants alone, in one thread, so that ptxas can work out every result itself."""

import numpy as np

from .forms import approximate, compare, convert, floating, integer, logic
from .kernels import SOURCES
from .operands import EDGES, operand, width

FAMILIES = (approximate, floating, integer, logic, convert, compare)
FORMS_PER_KERNEL = 10
# Each edge value with some other, then random operands.
COLUMNS = [*(EDGES * row + (7 * row + 3) % EDGES for row in range(EDGES)), *range(EDGES**2, EDGES**2 + 32)]


def is_plain(form):
    return ";" not in form.text and "|" not in form.text and "pred" not in (form.result, *form.sources)


def module_text(forms):
    """A kernel `apply(out)` that fills a row for each form."""
    lines = [".version 9.0\n.target sm_90\n.address_size 64\n.visible .entry apply(.param .u64 results) {"]
    lines.append(".reg .b64 %out; ld.param.u64 %out, [results]; cvta.to.global.u64 %out, %out;")
    for row, form in enumerate(forms):
        types = dict(zip("r" + SOURCES, (form.result, *form.sources), strict=False))
        bits = {name: max(width(type), 16) for name, type in types.items()}
        lines.append("{" + "".join(f".reg .b{count} %{name};" for name, count in bits.items()))
        for place, column in enumerate(COLUMNS, row * len(COLUMNS)):
            for position, name in enumerate(SOURCES[: len(form.sources)]):
                lines.append(f"mov.b{bits[name]} %{name}, {operand(types[name], position)[column]:#x};")
            lines.append(f"{form.text}; st.global.b{bits['r']} [%out + {8 * place}], %r;")
        lines.append("}")
    return "\n".join([*lines, "ret;\n}\n"])


def evaluate(forms, launch):
    """The bits of each form's results. `launch(text, results)` fills in `results`."""
    answers = {}
    for start in range(0, len(forms), FORMS_PER_KERNEL):
        batch = forms[start : start + FORMS_PER_KERNEL]
        results = np.zeros((len(batch), len(COLUMNS)), np.uint64)
        launch(module_text(batch), results)
        answers.update(zip(batch, results, strict=True))
    return answers
