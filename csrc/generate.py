"""Generates the lane loops and the decoder's entries from the instruction table: `generate.py FOLDER`.

FOLDER gets `entries.py`, `lane_index.c`, and a C file for each module of csrc/instructions/. The C files are compiled
once for each CPU level, with LEVEL defined.
"""

from __future__ import annotations

import re
import runpy
import sys
from functools import cache
from importlib import import_module
from pathlib import Path

from instructions.table import C_TYPES, TABLE, Instruction

HERE = Path(__file__).resolve().parent
ROUNDINGS = {None: "ROUND_NEAREST", "rm": "ROUND_DOWN", "rp": "ROUND_UP", "rz": "ROUND_TO_ZERO"}
FROM_BITS = {"float": "as_f32({})", "double": "as_f64({})", "bool": "{} & 1"}
TO_BITS = {"float": "f32_bits({})", "double": "f64_bits({})"}


@cache
def load_families() -> dict[str, list[Instruction]]:
    """A family is what one module adds to the table when it is imported."""
    families: dict[str, list[Instruction]] = {}
    for path in sorted(HERE.glob("instructions/*.py")):
        first = len(TABLE)
        import_module(f"instructions.{path.stem}")
        families[path.stem] = TABLE[first:]
    return families


def lane_type(ptx_type: str) -> str:
    """How a value of this type lies in a register's row."""
    c_type = C_TYPES[ptx_type]
    return c_type if c_type in ("float", "double") or "64" in c_type else "uint32_t"


def operands_of(instruction: Instruction) -> dict[str, str]:
    return dict(zip("abcd", instruction.sources, strict=False))


def lane_function(name: str, result: str, instruction: Instruction, expression: str) -> str:
    parameters = ", ".join(f"{C_TYPES[ptx_type]} {x}" for x, ptx_type in operands_of(instruction).items())
    return f"ALWAYS_INLINE {C_TYPES[result]} {name}({parameters}) {{\n    return {expression};\n}}\n"


def one_lane(name: str, instruction: Instruction) -> str:
    arguments = [FROM_BITS.get(C_TYPES[ptx_type], "{}").format(x) for x, ptx_type in operands_of(instruction).items()]
    code = f"\n/* {instruction.name} */\n" + lane_function(
        name, instruction.result, instruction, instruction.expression
    )
    if instruction.usually:
        condition, expression = instruction.usually
        code += lane_function(f"{name}_is_usual", "pred", instruction, condition)
        code += lane_function(f"{name}_usual", instruction.result, instruction, expression)
    return f"""{code}static uint64_t {name}_scalar(uint64_t a, uint64_t b, uint64_t c, uint64_t d) {{
    return {TO_BITS.get(C_TYPES[instruction.result], "{}").format(f"{name}({', '.join(arguments)})")};
}}
"""


def one_warp(name: str, instruction: Instruction) -> str:
    operands = operands_of(instruction)
    if instruction.whole_warp:
        return f"{instruction.whole_warp}(out, {', '.join(operands)})"
    if {instruction.result, *instruction.sources} == {"pred"}:  # 32 lanes are one word
        return "*out = " + re.sub(r"\b([a-d])\b", r"*\1", instruction.expression).replace("true", "UINT32_MAX")
    arguments = ", ".join(
        f"(*{x} & LANE_BIT[lane]) != 0" if ptx_type == "pred" else f"{x}[lane]" for x, ptx_type in operands.items()
    )
    width = 64 if instruction.sources[0].endswith("64") else 32
    if instruction.result == "pred":
        return f"*out = LANES_WHERE({width}, {name}({arguments}))"
    general = f"FOR_EACH_LANE(lane) out[lane] = {name}({arguments})"
    if not instruction.usually:
        return general
    usual = f"FOR_EACH_LANE(lane) out[lane] = {name}_usual({arguments})"
    return f"if (IN_EVERY_LANE({width}, {name}_is_usual({arguments}))) {{ {usual}; }} else {general}"


def lane_loop(name: str, instruction: Instruction) -> str:
    operands, words = operands_of(instruction), 1 if instruction.result == "pred" else "WARP"
    sources = " ".join(f"SOURCE({lane_type(ptx_type)}, {x}, {x.upper()})" for x, ptx_type in operands.items())
    return f"""LANE_LOOP({name}_loop) {{
    RESULT({lane_type(instruction.result)}, {words}) {sources}
    do {{
        {one_warp(name, instruction)};
        {" ".join(f"ADVANCE({x})" for x in operands)}
    }} while ((out += {words}) != end);
}}
"""


def behaviour(instruction: Instruction) -> tuple[object, ...]:
    """Instructions that agree in this share their code."""
    types = tuple(C_TYPES[ptx_type] for ptx_type in (instruction.result, *instruction.sources))
    return types, instruction.expression, instruction.simd, instruction.usually, instruction.whole_warp


def family_source(family: str, instructions: list[Instruction]) -> str:
    """Entries with no SIMD form are built only for the baseline."""
    includes = ["host.h", "simd/lane_loop.h", "simd/warp_forms.h"]
    includes += [f"lanes/{path.name}" for path in sorted(HERE.glob("lanes/*.h"))]
    parts = [f'#include "{path}"\n' for path in includes]
    names: dict[tuple[object, ...], str] = {}
    rows = []
    for index, instruction in enumerate(instructions):
        if behaviour(instruction) not in names:
            name = names[behaviour(instruction)] = f"{instruction.name.replace('.', '_').replace(':', '_')}_{index}"
            code = one_lane(name, instruction)
            parts.append(code + lane_loop(name, instruction) if instruction.simd else f"#ifdef BASELINE{code}#endif\n")
        name = names[behaviour(instruction)]
        loop = f"{name}_loop" if instruction.simd else "NULL"
        row = f"    [{index}] = {{{name}_scalar, {loop}, {ROUNDINGS[instruction.rounding]}}},\n"
        rows.append(row if instruction.simd else f"#ifdef BASELINE\n{row}#endif\n")
    parts.append(f"\nconst LaneFunction AT_LEVEL(family_{family})[{len(instructions) + 1}] = {{\n{''.join(rows)}}};\n")
    return "".join(parts)


def index_source(families: dict[str, list[Instruction]]) -> str:
    declarations = "".join(
        f"extern const LaneFunction AT_LEVEL(family_{name})[], family_{name}_baseline[];\n" for name in families
    )
    searches = "".join(
        f"    if (number < {len(instructions)} && AT_LEVEL(family_{name})[number].scalar)\n"
        f"        return AT_LEVEL(family_{name}) + number;\n"
        f"    if (number < {len(instructions)}) return family_{name}_baseline + number;\n"
        f"    number -= {len(instructions)};\n"
        for name, instructions in families.items()
        if instructions
    )
    return f"""#include "simd/vectors.h"
{declarations}
const LaneFunction *AT_LEVEL(lane_function)(int number) {{
{searches}    return NULL;
}}
"""


def entries_source(families: dict[str, list[Instruction]]) -> str:
    """One string, since building thousands of objects would slow every start."""
    canonical = runpy.run_path(str(HERE.parent / "fakecuda/_ptx/spelling.py"))["canonical"]
    lines: dict[str, str] = {}
    for number, instruction in enumerate(entry for family in families.values() for entry in family):
        key = canonical(instruction.name)
        if key in lines:
            sys.exit(f"{instruction.name} is defined twice")
        lines[key] = " ".join([key, instruction.name, str(number), instruction.result, *instruction.sources])
    return '# Generated from csrc/instructions/.\nENTRIES = """\n' + "\n".join(lines.values()) + '\n"""\n'


def main(folder: Path) -> None:
    families = load_families()
    files = {f"lanes_{name}.c": family_source(name, instructions) for name, instructions in families.items()}
    files |= {"lane_index.c": index_source(families), "entries.py": entries_source(families)}
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        path = folder / name
        if not path.exists() or path.read_text() != text:  # so that only what changed is rebuilt
            path.write_text(text)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
