"""The steps of add.cc, addc and the like. The carry flag is a word that holds 0 or 1."""

from instructions.table import define

for bits in (32, 64):
    t = f"u{bits}"
    define(f"sum.{t}", f"{t} <- {t} {t} u32", "a + b + c", is_step=True)
    define(
        f"carry.{t}", f"u32 <- {t} {t} {t}", f"((a & b) | ((a | b) & ~c)) >> {bits - 1}", is_step=True
    )  # c is their sum
