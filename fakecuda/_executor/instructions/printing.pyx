"""Device printf and assert."""

from libc.stdint cimport int32_t, uint32_t, uint64_t
from libc.stdio cimport snprintf
from libc.stdlib cimport abs, free
from libc.string cimport memcpy, strchr

from fakecuda._executor.instructions.addressing cimport READ, translate, try_translate
from fakecuda._executor.native cimport Register, load_word, mask_first, mask_next
from fakecuda._executor.state.grid cimport ASSERT, GENERIC, ILLEGAL_ADDRESS
from fakecuda._executor.state.group cimport Group, Record, interrupted
from fakecuda._executor.state.handlers cimport register_handler
from fakecuda._executor.state.operands cimport lane_value, own_row, result, set_lane, source
from fakecuda._executor.state.printf_buffer cimport Text, append_text, reserve_text

cdef enum:
    LONGEST = 1 << 20  # of a string, a width and a precision
    MAX_ARGUMENTS = 32


cdef struct Call:
    const Record *record
    int lane
    uint64_t arguments  # the address of the next one
    int taken
    bint failed
    Text format
    Text string
    Text out


cdef struct Conversion:
    char flags[8]
    int width
    int precision  # negative if there is none
    int bytes  # of an integer
    char letter


cdef void _read_string(Group group, Call *call, uint64_t address, int most, Text *text) noexcept nogil:
    """Leaves a C string in `text`."""
    cdef const char *byte
    text.size = 0
    if not address:
        append_text(text, "(null)", 6 if most >= 6 else 0)
    while address and text.size < <size_t>most:
        byte = translate(group, call.record, call.lane, GENERIC, address + text.size, 1, READ)
        if byte == NULL or reserve_text(text, 2) == NULL:
            call.failed = True
            return
        if not byte[0]:
            break
        append_text(text, byte, 1)
    append_text(text, "", 1)
    call.failed |= text.data == NULL


cdef uint64_t _next_argument(Group group, Call *call, int size) noexcept nogil:
    """A format that asks for more than was passed prints junk on a GPU, and faults only if nothing was passed."""
    if not call.arguments and not call.failed:
        group.fail(call.record, call.lane, ILLEGAL_ADDRESS, "a printf with a conversion and no argument")
        call.failed = True
    call.arguments = (call.arguments + size - 1) & -<uint64_t>size
    cdef const char *address = try_translate(group, call.lane, GENERIC, call.arguments, size, READ)
    call.arguments += size
    call.taken += 1
    return load_word(address, size) if address != NULL else 0


cdef const char *_read_count(Group group, Call *call, const char *at, int *count) noexcept nogil:
    count[0] = 0
    if at[0] == b"*":
        count[0] = max(min(<int32_t>_next_argument(group, call, 4), <int32_t>LONGEST), -<int32_t>LONGEST)
        return at + 1
    while b"0" <= at[0] <= b"9":
        count[0] = min(10 * count[0] + at[0] - c'0', <int>LONGEST)
        at += 1
    return at


cdef const char *_parse(Group group, Call *call, const char *at, Conversion *conversion) noexcept nogil:
    """Reads what follows a percent sign, and returns where it ends."""
    cdef int flag_count = 0
    conversion.flags[0] = 0
    while at[0] and strchr("-+ #0", at[0]):
        if not strchr(conversion.flags, at[0]):
            conversion.flags[flag_count], conversion.flags[flag_count + 1] = at[0], 0
            flag_count += 1
        at += 1
    at = _read_count(group, call, at, &conversion.width)
    conversion.precision, conversion.bytes = -1, 4
    if at[0] == b"." and at[1] != b"*":  # a GPU prints junk for a precision that is an argument
        at = _read_count(group, call, at + 1, &conversion.precision)
    if at[0] == b"h":  # a GPU prints junk for hh too
        conversion.bytes, at = 2, at + 1
    while at[0] == b"l":
        conversion.bytes, at = 8, at + 1
    conversion.letter = at[0]
    return at + (at[0] != 0)


cdef bint _convert(Group group, Call *call, const Conversion *conversion) noexcept nogil:
    """The host's snprintf gets only a format that was built here. False for a conversion that CUDA lacks."""
    cdef char letter = conversion.letter
    cdef int width = conversion.width, precision = conversion.precision, length, shift = 64 - 8 * conversion.bytes
    cdef char[32] format
    cdef uint64_t bits
    cdef double number
    if not letter or not strchr("diouxXcpseEfFgGaA", letter) or call.taken >= MAX_ARGUMENTS:
        return False
    cdef bint is_integer = strchr("diouxX", letter) != NULL
    bits = _next_argument(group, call, 4 if letter == b"c" or (is_integer and conversion.bytes < 8) else 8)
    if letter == b"s":
        _read_string(group, call, bits, precision if precision >= 0 else LONGEST, &call.string)
    cdef size_t room = abs(width) + max(precision, 0) + call.string.size + 400
    cdef char *end = reserve_text(&call.out, room)
    if call.failed or end == NULL:
        return True
    snprintf(format, sizeof(format), "%%%s*.*%s%c", conversion.flags, &"ll"[0 if is_integer else 2], letter)
    if letter == b"s":
        length = snprintf(end, room, format, width, precision, call.string.data)
    elif letter == b"c":
        length = snprintf(end, room, format, width, -1, <int>bits)
    elif letter == b"p":
        length = snprintf(end, room, format, width, precision, <void *>bits)
    elif letter == b"d" or letter == b"i":
        length = snprintf(end, room, format, width, precision, <long long>(bits << shift) >> shift)
    elif is_integer:
        length = snprintf(end, room, format, width, precision, <unsigned long long>(bits << shift) >> shift)
    else:
        memcpy(&number, &bits, 8)
        length = snprintf(end, room, format, width, precision, number)
    call.out.size += min(<size_t>max(length, 0), room - 1)
    return True


cdef void _format(Group group, Call *call) noexcept nogil:
    cdef const char *at = call.format.data
    cdef const char *start
    cdef Conversion conversion
    while not call.failed and at[0]:
        start = at
        if at[0] == b"%" and at[1] != b"%":
            at = _parse(group, call, at + 1, &conversion)
            if not _convert(group, call, &conversion):
                append_text(&call.out, start, at - start)
        else:
            append_text(&call.out, at, 1)
            at += 2 if at[0] == b"%" else 1


cdef inline Call _new_call(const Record *record) noexcept nogil:
    cdef Text empty = Text(NULL, 0, 0)
    return Call(record, 0, 0, 0, False, empty, empty, empty)


cdef inline void _end_call(Call *call) noexcept nogil:
    free(call.format.data)
    free(call.string.data)
    free(call.out.data)


cdef const Record *_printf(Group group, const Record *record) noexcept nogil:
    """Returns the number of arguments, or -1 for a null format."""
    cdef Register *out = own_row(group, result(group, record, 0))
    cdef Call call = _new_call(record)
    cdef uint64_t format
    call.lane = mask_first(&group.active)
    while call.lane >= 0 and not call.failed:
        format = lane_value(source(group, record, 0), call.lane)
        call.arguments, call.taken = lane_value(source(group, record, 1), call.lane), 0
        if format:
            _read_string(group, &call, format, LONGEST, &call.format)
            _format(group, &call)
        set_lane(out, call.lane, call.taken if format else -1)
        group.grid.printed.write(call.out.data, call.out.size)
        call.out.size = 0
        call.lane = mask_next(&group.active, call.lane)
    _end_call(&call)
    group.fuel -= 1000  # it takes as long as that many records
    return interrupted() if call.failed else record + 1


cdef void _append_source(Group group, Call *call, int index) noexcept nogil:
    _read_string(group, call, lane_value(source(group, call.record, index), call.lane), LONGEST, &call.string)
    if not call.failed:
        append_text(&call.out, call.string.data, call.string.size - 1)


cdef const Record *_assert(Group group, const Record *record) noexcept nogil:
    """The sources are the condition's text, the file, the line and the function."""
    cdef Call call = _new_call(record)
    cdef uint32_t thread, row = group.grid.block_size[0], rows = group.grid.block_size[1]
    cdef const uint32_t *block = group.block.index
    cdef char[160] part
    cdef int length
    call.lane = mask_first(&group.active)
    while call.lane >= 0 and not call.failed:
        thread = group.first_thread + call.lane
        _append_source(group, &call, 1)
        length = snprintf(part, sizeof(part), ":%u: ", <uint32_t>lane_value(source(group, record, 2), call.lane))
        append_text(&call.out, part, length)
        _append_source(group, &call, 3)
        length = snprintf(
            part, sizeof(part), ": block: [%u,%u,%u], thread: [%u,%u,%u] Assertion `",
            block[0], block[1], block[2], thread % row, thread // row % rows, thread // row // rows
        )
        append_text(&call.out, part, length)
        _append_source(group, &call, 0)
        append_text(&call.out, "` failed.\n", 10)
        call.lane = mask_next(&group.active, call.lane)
    group.grid.assertions.write(call.out.data, call.out.size)
    _end_call(&call)
    return group.fail(record, mask_first(&group.active), ASSERT, "a failed assertion")


register_handler("printing.printf", _printf)
register_handler("printing.assert", _assert)
