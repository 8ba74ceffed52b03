"""The handlers of the profiler's operations. Each resident block has its own counters, so none takes a lock."""

from libc.stdint cimport INT32_MIN, int32_t, int64_t, uint32_t, uint64_t
from libc.string cimport memcmp

from fakecuda._executor.asynchrony.queue cimport queue_of
from fakecuda._executor.native cimport AFFINE, GROUP_WARPS, UNIFORM, WARP, Register, count_bits, lowest_bit, mask_count
from fakecuda._executor.state.grid cimport GENERIC, GLOBAL, LOCAL, SHARED
from fakecuda._executor.state.group cimport Group, Record
from fakecuda._executor.state.handlers cimport register_handler
from fakecuda._executor.state.operands cimport Linear, as_linear, lane_value, source, warp_lanes
from fakecuda._profiler.probes.requests cimport Cost, Direction, Request, global_cost, local_cost, shared_cost

from fakecuda._ptx import ir

cdef uint64_t SHARED_WINDOW = ir.SHARED_WINDOW, LOCAL_WINDOW = ir.LOCAL_WINDOW

cdef enum:  # the arguments of an operation
    ROW_NUMBER  # a generic access has three rows, for global, shared and local memory
    SPACE
    OFFSET
    WIDTH
    DIRECTION

cdef enum:
    MEMO_BITS = 8
    PERIOD = 32  # moving all of a request's addresses by a multiple of this changes no cost

cpdef enum Field:  # of a row; the first five add up, and of the others the greatest is kept
    WARPS
    THREADS
    TRANSACTIONS
    EXCESS  # or, of a branch, the warps that it split
    BYTES
    NEGATED_START  # with END, the range of the addresses
    END
    WORST  # the excess of the worst request, and in the low half its stride
    FIELDS


cdef struct Row:
    uint64_t fields[8]


cdef struct Pattern:
    # All that decides the cost of an affine access.
    int64_t step[3]
    uint32_t lanes[GROUP_WARPS]
    uint32_t first_thread
    uint32_t form  # the space, the direction, the width and the address within its period


cdef struct Memo:
    Pattern pattern
    Row row  # with addresses that are relative to the least one that any lane could have


cdef struct CounterBuffer:
    Memo memos[1 << MEMO_BITS]
    Row rows[1]


HEADER_BYTES = sizeof(CounterBuffer) - sizeof(Row)
IRREGULAR = INT32_MIN  # in place of a stride


cdef inline uint64_t *_fields(Group group, const Record *record) noexcept nogil:
    return ((<CounterBuffer *>group.block.counters).rows + record.arguments[ROW_NUMBER]).fields


cdef const Record *_count_bulk_bytes(Group group, const Record *record) noexcept nogil:
    _fields(group, record)[<int>BYTES] += queue_of(group.block).bulk_bytes
    queue_of(group.block).bulk_bytes = 0
    return record + 1


cdef const Record *_count_lanes(Group group, const Record *record) noexcept nogil:
    cdef uint64_t *fields = _fields(group, record)
    fields[<int>WARPS] += count_bits(group.active.warps)
    fields[<int>THREADS] += mask_count(&group.active)
    return record + 1


cdef const Record *_count_condition(Group group, const Record *record) noexcept nogil:
    """The threads for which a predicate holds, and the warps in which it holds for only some."""
    cdef uint64_t *fields = _fields(group, record)
    cdef const Register *condition = &group.registers[record.sources[0]]
    cdef uint32_t warp, holding
    if condition.form & UNIFORM:
        fields[<int>THREADS] += mask_count(&group.active) if condition.base & 1 else 0
        return record + 1
    condition = source(group, record, 0)
    for warp in range(<uint32_t>group.warp_count):
        holding = (<const uint32_t *>warp_lanes(condition, warp))[0] & group.active.lanes[warp]
        fields[<int>THREADS] += count_bits(holding)
        fields[<int>EXCESS] += holding != 0 and holding != group.active.lanes[warp]
    return record + 1


cdef const Record *_count_choice(Group group, const Record *record) noexcept nogil:
    """The warps whose lanes take several ways out of a switch."""
    cdef const Register *index = source(group, record, 0)
    cdef Request request
    cdef uint32_t warp, position
    for warp in range(<uint32_t>group.warp_count):
        _gather(&request, index, warp, group.active.lanes[warp], 0)
        for position in range(1, request.count):
            if request.addresses[position] != request.addresses[0]:
                _fields(group, record)[<int>EXCESS] += 1
                break
    return record + 1


cdef inline void _gather(
    Request *request, const Register *base, uint32_t warp, uint32_t active, int64_t offset
) noexcept nogil:
    cdef const char *lanes = warp_lanes(base, warp)
    cdef uint32_t lane, count = WARP, rest = active
    if base.bytes == 4:
        for lane in range(WARP):
            request.addresses[lane] = <uint32_t>((<const uint32_t *>lanes)[lane] + <uint32_t>offset)
    else:
        for lane in range(WARP):
            request.addresses[lane] = (<const uint64_t *>lanes)[lane] + offset
    if ~active:
        count = 0
        while rest:
            request.addresses[count] = request.addresses[lowest_bit(rest)]
            count, rest = count + 1, rest & (rest - 1)
    request.active, request.count = active, count


cdef int32_t _stride(const Request *request) noexcept nogil:
    """The distance that at least half of the neighbouring lanes keep."""
    cdef const uint64_t *addresses = request.addresses
    cdef uint32_t index, other, agreeing
    cdef int64_t distance
    for index in range(1, request.count):
        distance, agreeing = addresses[index] - addresses[index - 1], 0
        for other in range(1, request.count):
            agreeing += <int64_t>(addresses[other] - addresses[other - 1]) == distance
        if 2 * agreeing >= request.count and distance == <int32_t>distance:
            return distance
    return INT32_MIN


cdef void _add_request(uint64_t *fields, int space, const Request *request, uint64_t origin) noexcept nogil:
    cdef uint64_t low = request.addresses[0], high = low
    cdef uint32_t index
    cdef Cost cost
    if space == GLOBAL:
        cost = global_cost(request)
        for index in range(1, request.count):
            low, high = min(low, request.addresses[index]), max(high, request.addresses[index])
        fields[<int>NEGATED_START] = max(fields[<int>NEGATED_START], ~(low - origin))
        fields[<int>END] = max(fields[<int>END], high - origin + request.width)
    else:
        cost = shared_cost(request) if space == SHARED else local_cost(request)
    fields[<int>WARPS] += 1
    fields[<int>THREADS] += request.count
    fields[<int>TRANSACTIONS] += cost.transactions
    fields[<int>EXCESS] += cost.excess
    fields[<int>BYTES] += cost.bytes
    if cost.excess > fields[<int>WORST] >> 32:
        fields[<int>WORST] = <uint64_t>cost.excess << 32 | <uint32_t>_stride(request)


cdef void _add_warps(
    Group group, const Record *record, uint64_t *fields, int space, const uint32_t *lanes, uint64_t origin
) noexcept nogil:
    cdef const Register *base = source(group, record, 0)
    cdef Request request
    cdef uint32_t warp
    request.width, request.direction = record.arguments[WIDTH], <Direction>record.arguments[DIRECTION]
    for warp in range(<uint32_t>group.warp_count):
        if lanes[warp]:
            _gather(&request, base, warp, lanes[warp], record.arguments[OFFSET])
            _add_request(fields, space, &request, origin)


cdef inline int _space_of(uint64_t address) noexcept nogil:
    if address >> 32 == SHARED_WINDOW >> 32:
        return SHARED
    return LOCAL if address >> 32 == LOCAL_WINDOW >> 32 else GLOBAL


cdef void _add_generic(Group group, const Record *record) noexcept nogil:
    """The lanes of one warp may point into different spaces, and each space then gets a request."""
    cdef const Register *base = source(group, record, 0)
    cdef uint32_t[LOCAL + 1][GROUP_WARPS] lanes
    cdef uint32_t lane
    cdef int space
    for space in range(<int>GLOBAL, LOCAL + 1):
        for lane in range(GROUP_WARPS):
            lanes[space][lane] = 0
    for lane in range(<uint32_t>group.warp_count * WARP):
        space = _space_of(lane_value(base, lane) + record.arguments[OFFSET])
        lanes[space][lane // WARP] |= group.active.lanes[lane // WARP] & 1U << lane % WARP
    for space in range(<int>GLOBAL, LOCAL + 1):
        _add_warps(group, record, _fields(group, record) + (space - GLOBAL) * FIELDS, space, lanes[space], 0)


cdef inline const uint64_t *_affine_cost(
    Group group, const Record *record, int space, const Linear *linear, uint64_t origin
) noexcept nogil:
    """A kernel repeats a few patterns at many addresses, so each is worked out once."""
    cdef Pattern pattern
    cdef uint64_t key
    cdef int index
    pattern.first_thread = group.first_thread
    pattern.form = space << 24 | record.arguments[DIRECTION] << 16 | record.arguments[WIDTH] << 8 | origin % PERIOD
    key = <uint64_t>pattern.form << 16 | pattern.first_thread
    for index in range(3):
        pattern.step[index] = linear.step[index]
        key = key * 1000003 + linear.step[index]
    for index in range(GROUP_WARPS):
        pattern.lanes[index] = group.active.lanes[index]
        key += <uint64_t>pattern.lanes[index] * (2 * index + 0x10001)
    cdef Memo *memo = &(<CounterBuffer *>group.block.counters).memos[key * 0x9E3779B97F4A7C15ULL >> (64 - MEMO_BITS)]
    if memcmp(&memo.pattern, &pattern, sizeof(pattern)):
        memo.pattern = pattern
        for index in range(<int>FIELDS):
            memo.row.fields[index] = 0
        _add_warps(group, record, memo.row.fields, space, pattern.lanes, origin)
    return memo.row.fields


cdef inline bint _add_affine(Group group, const Record *record, const Linear *linear) noexcept nogil:
    cdef uint64_t origin = linear.low + record.arguments[OFFSET]
    cdef uint64_t *fields = _fields(group, record)
    cdef int space = record.arguments[SPACE], index
    if space == GENERIC:
        space = _space_of(origin)
        if _space_of(linear.high + record.arguments[OFFSET]) != space:
            return False
        fields += (space - GLOBAL) * FIELDS
    cdef const uint64_t *cost = _affine_cost(group, record, space, linear, origin)
    for index in range(<int>NEGATED_START):
        fields[index] += cost[index]
    fields[<int>NEGATED_START] = max(fields[<int>NEGATED_START], cost[<int>NEGATED_START] - origin)
    fields[<int>END] = max(fields[<int>END], cost[<int>END] + origin)
    fields[<int>WORST] = max(fields[<int>WORST], cost[<int>WORST])
    return True


cdef const Record *_count_access(Group group, const Record *record) noexcept nogil:
    cdef const Register *base = &group.registers[record.sources[0]]
    cdef Linear linear
    if base.form & AFFINE and as_linear(group, base, True, &linear) and _add_affine(group, record, &linear):
        return record + 1
    if record.arguments[SPACE] == GENERIC:
        _add_generic(group, record)
    else:
        _add_warps(group, record, _fields(group, record), record.arguments[SPACE], group.active.lanes, 0)
    return record + 1


cdef const Record *_count_some_accesses(Group group, const Record *record) noexcept nogil:
    cdef const Register *counts = source(group, record, 1)
    cdef uint32_t[GROUP_WARPS] lanes = group.active.lanes
    cdef uint32_t lane
    for lane in range(<uint32_t>group.warp_count * WARP):
        lanes[lane // WARP] &= ~(<uint32_t>(lane_value(counts, lane) == 0) << lane % WARP)
    _add_warps(group, record, _fields(group, record), record.arguments[SPACE], lanes, 0)
    return record + 1


register_handler("counting.bulk_bytes", _count_bulk_bytes)
register_handler("counting.some_accesses", _count_some_accesses)
register_handler("counting.lanes", _count_lanes)
register_handler("counting.condition", _count_condition)
register_handler("counting.choice", _count_choice)
register_handler("counting.access", _count_access)
