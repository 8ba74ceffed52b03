"""Integer instructions on values that are linear in the thread index, at the cost of one lane.

Each rule keeps the form when it is exact in every lane, and otherwise leaves the instruction to its lane loop.
"""

from libc.stdint cimport int64_t, uint32_t, uint64_t
from libc.stdlib cimport llabs

from fakecuda._executor.instructions.arithmetic cimport binary, ternary, unary
from fakecuda._executor.native cimport AFFINE, BOUNDED, GROUP_WARPS, UNIFORM, Bounds, Register
from fakecuda._executor.state.group cimport Group, Handler
from fakecuda._executor.state.operands cimport (
    Linear, as_linear, find_bounds, is_kept, own_row, set_row, set_uniform, with_lanes
)

cdef enum:  # the record's arguments
    IS_SIGNED = 1
    VARIANT = 2

cdef enum:  # a comparison's variant has the outcomes in which it holds
    LESS = 1
    EQUAL = 2
    GREATER = 4

cdef enum:
    SCALAR_FORMS = UNIFORM | AFFINE

cdef Register _zero
set_uniform(&_zero, 0)


cdef inline Register *_source(Group group, const Record *record, int index) noexcept nogil:
    return &group.registers[record.sources[index]]


cdef inline bint _applies(Group group, const Record *record, int forms) noexcept nogil:
    return forms & AFFINE and not is_kept(group, &group.registers[record.result])


cdef inline const Record *_combine(
    Group group, const Record *record, uint64_t base, const int64_t *step, uint64_t factor, const Register *addend
) noexcept nogil:
    """Set the result to (base, step) * factor + addend."""
    cdef Register *out = &group.registers[record.result]
    cdef int64_t x = step[0] * factor + addend.step[0]
    cdef int64_t y = step[1] * factor + addend.step[1]
    cdef int64_t z = step[2] * factor + addend.step[2]
    out.base = base * factor + addend.base
    out.step[0], out.step[1], out.step[2] = x, y, z
    out.form = AFFINE if x | y | z else SCALAR_FORMS
    return record + 1


cdef inline const Record *_copy(Group group, const Record *record, const Register *value) noexcept nogil:
    return _combine(group, record, value.base, value.step, 1, &_zero)


cdef inline const Record *_constant(Group group, const Record *record, uint64_t value) noexcept nogil:
    set_uniform(&group.registers[record.result], value)
    return record + 1


cdef const Record *_move(Group group, const Record *record) noexcept nogil:
    cdef Register *a = _source(group, record, 0)
    cdef Register *out = &group.registers[record.result]
    if is_kept(group, out) and a.bytes == out.bytes:
        own_row(group, out)
        with_lanes(group, a)
        group.simd.merge(out, a.lanes, a.stride, &group.active)
        return record + 1
    return _copy(group, record, a) if _applies(group, record, a.form) else unary(group, record)


cdef const Record *_add(Group group, const Record *record) noexcept nogil:
    cdef Register *a = _source(group, record, 0)
    cdef Register *b = _source(group, record, 1)
    if _applies(group, record, a.form & b.form):
        return _combine(group, record, b.base, b.step, 1, a)
    if a.form & BOUNDED and b.form & UNIFORM and a.bytes == 8 and not is_kept(group, &group.registers[record.result]):
        return _advance_pointers(group, record, (<const Bounds *>a)[0], b.base)
    return binary(group, record)


cdef const Record *_advance_pointers(Group group, const Record *record, Bounds bounds, uint64_t step) noexcept nogil:
    """Adding one offset to every lane's pointer shifts the cached bounds too, so the next access need not find them."""
    cdef Register *out = &group.registers[record.result]
    binary(group, record)
    if not (bounds.high | step) >> 56 and not group.active.warps & ~bounds.warps:
        (<Bounds *>out)[0] = Bounds(bounds.low + step, bounds.high + step, bounds.bits | step, group.active.warps)
        out.form |= BOUNDED
    return record + 1


cdef const Record *_subtract(Group group, const Record *record) noexcept nogil:
    cdef Register *a = _source(group, record, 0)
    cdef Register *b = _source(group, record, 1)
    if _applies(group, record, a.form & b.form):
        return _combine(group, record, b.base, b.step, <uint64_t>-1, a)
    return binary(group, record)


cdef const Record *_negate(Group group, const Record *record) noexcept nogil:
    """Also `not`, which is one less."""
    cdef Register *a = _source(group, record, 0)
    if _applies(group, record, a.form):
        return _combine(group, record, a.base + record.arguments[VARIANT], a.step, <uint64_t>-1, &_zero)
    return unary(group, record)


cdef inline const Record *_product(Group group, const Record *record, bint adds, bint widens) noexcept nogil:
    cdef Register *a = _source(group, record, 0)
    cdef Register *b = _source(group, record, 1)
    cdef Register *addend = _source(group, record, 2) if adds else &_zero
    cdef Linear linear
    cdef bint is_signed = record.arguments[IS_SIGNED]
    if _applies(group, record, a.form & b.form & addend.form) and (a.form | b.form) & UNIFORM:
        if not b.form & UNIFORM:
            a, b = b, a
        if not widens:
            return _combine(group, record, a.base, a.step, b.base, addend)
        if as_linear(group, a, is_signed, &linear):
            return _combine(group, record, linear.base, linear.step, _number(b, is_signed), addend)
    return ternary(group, record) if adds else binary(group, record)


cdef inline int64_t _number(const Register *value, bint is_signed) noexcept nogil:
    if value.bytes == 8:
        return <int64_t>value.base
    return <int64_t><int>value.base if is_signed else <int64_t><uint32_t>value.base


cdef const Record *_multiply(Group group, const Record *record) noexcept nogil:
    return _product(group, record, False, False)


cdef const Record *_multiply_add(Group group, const Record *record) noexcept nogil:
    return _product(group, record, True, False)


cdef const Record *_multiply_wide(Group group, const Record *record) noexcept nogil:
    return _product(group, record, False, True)


cdef const Record *_multiply_add_wide(Group group, const Record *record) noexcept nogil:
    return _product(group, record, True, True)


cdef const Record *_shift_left(Group group, const Record *record) noexcept nogil:
    cdef Register *a = _source(group, record, 0)
    cdef Register *b = _source(group, record, 1)
    if _applies(group, record, a.form) and b.form & UNIFORM and <uint32_t>b.base < 64:
        return _combine(group, record, a.base, a.step, 1ULL << <uint32_t>b.base, &_zero)
    return binary(group, record)


cdef const Record *_widen(Group group, const Record *record) noexcept nogil:
    cdef Register *a = _source(group, record, 0)
    cdef Linear linear
    if _applies(group, record, a.form) and as_linear(group, a, record.arguments[IS_SIGNED], &linear):
        return _combine(group, record, linear.base, linear.step, 1, &_zero)
    return unary(group, record)


cdef inline int _outcomes(Group group, const Record *record) noexcept nogil:
    """How the first source may compare with the second in some lane. All three if that is not known."""
    cdef Register *a = _source(group, record, 0)
    cdef Register *b = _source(group, record, 1)
    cdef Linear left, right
    cdef bint is_signed = record.arguments[IS_SIGNED]
    cdef int64_t limit = _number(b, is_signed)
    if b.form & UNIFORM and (is_signed or limit >= 0) and as_linear(group, a, is_signed, &left):
        return LESS * (left.low < limit) | EQUAL * (left.low <= limit <= left.high) | GREATER * (left.high > limit)
    if not (as_linear(group, a, is_signed, &left) and as_linear(group, b, is_signed, &right)):
        return LESS | EQUAL | GREATER
    left.base -= right.base
    left.step[0] -= right.step[0]
    left.step[1] -= right.step[1]
    left.step[2] -= right.step[2]
    find_bounds(&left, &group.geometry)
    return LESS * (left.low < 0) | EQUAL * (left.low <= 0 <= left.high) | GREATER * (left.high > 0)


cdef inline bint _has_affine_pair(Group group, const Record *record) noexcept nogil:
    """False for two uniform sources, since the instruction's own scalar function is as fast as a rule."""
    cdef int forms = _source(group, record, 0).form & _source(group, record, 1).form
    return forms & SCALAR_FORMS == AFFINE and _applies(group, record, forms)


cdef inline const Record *_compare_lane(Group group, const Record *record, int64_t limit) noexcept nogil:
    """Compare the number of each lane in the group with `limit`: the usual guard."""
    cdef Register *out = &group.registers[record.result]
    cdef int64_t holds = record.arguments[VARIANT], last = group.geometry.extent[0]
    cdef int possible = LESS * (limit > 0) | EQUAL * (0 <= limit <= last) | GREATER * (limit < last), warp
    cdef uint32_t *words = <uint32_t *>out.row
    cdef uint32_t below = -<uint32_t>(holds & LESS != 0), above = -<uint32_t>(holds & GREATER != 0), bit
    if possible & holds == 0 or possible & holds == possible:
        return _constant(group, record, possible & holds != 0)
    for warp in range(GROUP_WARPS):
        words[warp] = below if warp < limit >> 5 else above
    bit = 1U << (limit & 31)
    words[limit >> 5] = below & (bit - 1) | (bit if holds & EQUAL else 0) | above & ~(2 * bit - 1)
    set_row(out)
    return record + 1


cdef const Record *_compare(Group group, const Record *record) noexcept nogil:
    cdef const Register *a = _source(group, record, 0)
    cdef const Register *b = _source(group, record, 1)
    if not _has_affine_pair(group, record):
        return binary(group, record)
    if a.bytes == 4 and b.form & UNIFORM and a.step[0] == 1 and group.geometry.run_axis == 0:
        if not (a.base | b.base) & 0xC0000000U:  # signed or not, no lane wraps
            return _compare_lane(group, record, <int64_t><uint32_t>b.base - <uint32_t>a.base)
    return _compare_affine(group, record)


cdef const Record *_compare_affine(Group group, const Record *record) noexcept nogil:
    cdef int possible = _outcomes(group, record), holding = possible & record.arguments[VARIANT]
    if holding == 0 or holding == possible:
        return _constant(group, record, holding != 0)
    return binary(group, record)


cdef const Record *_extreme(Group group, const Record *record) noexcept nogil:
    """min and max. The variant is the outcome in which the first source wins."""
    cdef int possible = _outcomes(group, record) & ~EQUAL if _has_affine_pair(group, record) else LESS | GREATER
    if possible == LESS | GREATER:
        return binary(group, record)
    return _copy(group, record, _source(group, record, possible != record.arguments[VARIANT]))


cdef const Record *_select(Group group, const Record *record) noexcept nogil:
    cdef Register *condition = _source(group, record, 2)
    cdef Register *chosen = _source(group, record, 1 - (condition.base & 1))
    if condition.form & UNIFORM and _applies(group, record, chosen.form):
        return _copy(group, record, chosen)
    return ternary(group, record)


cdef inline bint _divide(Group group, const Record *record, int64_t divisor, Linear *parts) noexcept nogil:
    """Set `parts` to the quotient and the remainder of the first source, if both are linear.

    They are when the axes whose steps are no multiple of the divisor never carry, as in (y * width + x) / width.
    """
    cdef Register *a = _source(group, record, 0)
    cdef Linear *rest = &parts[1]
    cdef int axis
    if not _source(group, record, 1).form & UNIFORM:
        return False
    if divisor <= 0 or not as_linear(group, a, record.arguments[IS_SIGNED], rest) or rest.low < 0:
        return False
    parts.base = rest.base // divisor
    rest.base -= parts.base * divisor
    for axis in range(3):
        parts.step[axis] = rest.step[axis] // divisor if llabs(rest.step[axis]) >= divisor else 0
        rest.step[axis] -= parts.step[axis] * divisor
    find_bounds(rest, &group.geometry)
    return rest.low >= 0 and rest.high < divisor


cdef inline const Record *_part(Group group, const Record *record, int64_t divisor, int which) noexcept nogil:
    cdef Linear[2] parts
    if _has_affine_pair(group, record) and _divide(group, record, divisor, parts):
        return _combine(group, record, parts[which].base, parts[which].step, 1, &_zero)
    return binary(group, record)


cdef const Record *_quotient_or_remainder(Group group, const Record *record) noexcept nogil:
    cdef int64_t divisor = _number(_source(group, record, 1), record.arguments[IS_SIGNED])
    return _part(group, record, divisor, record.arguments[VARIANT])


cdef const Record *_shift_right(Group group, const Record *record) noexcept nogil:
    cdef uint32_t count = <uint32_t>_source(group, record, 1).base
    return _part(group, record, 1LL << count if count < 62 else 0, 0)


cdef const Record *_and(Group group, const Record *record) noexcept nogil:
    cdef uint64_t modulus = <uint64_t>_number(_source(group, record, 1), False) + 1
    return _part(group, record, 0 if modulus & (modulus - 1) else <int64_t>modulus, 1)


cdef inline bint _is_below(Group group, const Register *small, const Register *aligned) noexcept nogil:
    """Whether every bit of `small` lies below the lowest of `aligned`."""
    cdef uint64_t bits = aligned.base | aligned.step[0] | aligned.step[1] | aligned.step[2]
    cdef Linear linear
    return as_linear(group, small, False, &linear) and <uint64_t>linear.high <= (bits & -bits) - 1


cdef const Record *_or(Group group, const Record *record) noexcept nogil:
    """The compiler writes `or` for a sum that it knows cannot carry."""
    cdef Register *a = _source(group, record, 0)
    cdef Register *b = _source(group, record, 1)
    if _has_affine_pair(group, record) and (_is_below(group, b, a) or _is_below(group, a, b)):
        return _combine(group, record, b.base, b.step, 1, a)
    return binary(group, record)


cdef dict _RULES = {}


cdef _rule(str names, Handler handler, int variant=0):
    for name in names.split():
        _RULES[name] = <size_t>handler, variant


_rule("mov cvt.u32 cvt.s32", _move)
_rule("cvt.u64 cvt.s64", _widen)
_rule("add", _add)
_rule("sub", _subtract)
_rule("neg", _negate)
_rule("not", _negate, 1)
_rule("mul.lo", _multiply)
_rule("mad.lo", _multiply_add)
_rule("mul.wide", _multiply_wide)
_rule("mad.wide", _multiply_add_wide)
_rule("shl shl.within", _shift_left)
_rule("shr shr.within", _shift_right)
_rule("div", _quotient_or_remainder, 0)
_rule("rem", _quotient_or_remainder, 1)
_rule("and", _and)
_rule("or", _or)
_rule("min", _extreme, LESS)
_rule("max", _extreme, GREATER)
_rule("selp", _select)
_rule("setp.eq", _compare, EQUAL)
_rule("setp.ne", _compare, LESS | GREATER)
_rule("setp.lt setp.lo", _compare, LESS)
_rule("setp.le setp.ls", _compare, LESS | EQUAL)
_rule("setp.gt setp.hi", _compare, GREATER)
_rule("setp.ge setp.hs", _compare, GREATER | EQUAL)


cdef add_affine_rule(Record *record, str name):
    """Give the record of the entry `name` its rule, if it has one."""
    operation, _, last_type = name.rpartition(".")
    is_on_bits = last_type in ("s32", "u32", "b32", "s64", "u64", "b64") or name in ("mov.f32", "mov.f64")
    if operation in _RULES and is_on_bits and record.loop != NULL:
        handler, record.arguments[VARIANT] = _RULES[operation]
        record.handler = <Handler><size_t>handler
        record.arguments[IS_SIGNED] = last_type[0] == "s"
