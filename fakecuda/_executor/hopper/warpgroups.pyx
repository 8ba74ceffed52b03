"""wgmma and setmaxnreg. csrc/simd/warpgroup_products.c has the arithmetic.

A product is computed when it starts, but a GPU may read its operands at any time until it ends. So it keeps a copy of
what it read, and the wait for it turns into NaN each sum whose row of A or column of B has changed since.
"""

from libc.stdint cimport uint16_t, uint32_t, uint64_t
from libc.string cimport memcmp, memcpy, memset

from fakecuda._executor.asynchrony.queue cimport (
    MATRIX_GROUP, Operation, begin, commit_group, payload_of, queue_of, reach, submit, wait_for_groups
)
from fakecuda._executor.hopper.matrix_descriptors cimport (
    CHUNK, CORE_LINES, Reads, SharedMatrix, chunk_offset, core_offset, described_by
)
from fakecuda._executor.instructions.addressing cimport READ
from fakecuda._executor.native cimport (
    WARP, Mask, MatrixElement, Register, lowest_bit, mask_clear, mask_first, mask_remove
)
from fakecuda._executor.state.cluster cimport Member, member_of
from fakecuda._executor.state.grid cimport ILLEGAL_INSTRUCTION, SHARED
from fakecuda._executor.state.group cimport Group, Record, interrupted
from fakecuda._executor.state.handlers cimport register_handler
from fakecuda._executor.state.operands cimport lane_value, own_row, result, source, warp_lanes

cdef extern from "warpgroup.h" nogil:
    enum:
        WARP_ROWS, MOST_COLUMNS, LINE_WORDS, MOST_SUMS, E_F16

    ctypedef struct WarpgroupProduct:
        MatrixElement a_type, b_type, sum_type
        int columns, selector
        bint negates, saturates

    ctypedef struct WarpgroupOperands:
        uint32_t a[8][16]
        uint32_t b[16][256]
        uint32_t metadata[32]
        uint32_t sums[128][32]

    int column_place(int column)
    void multiply_warpgroup(const char *level, const WarpgroupProduct *product, WarpgroupOperands *operands)

cdef enum:
    WARPGROUP_WARPS = 4
    GROUP_WARPGROUPS = 2
    LINE_CHUNKS = 2
    MOST_AWAITED = 256  # registers; mirrors _ptx/ir/hopper.py

cdef enum:  # the arguments of a product
    A_TYPE
    B_TYPE
    SUM_TYPE
    SELECTOR
    OPTIONS
    NUMBER

cdef enum:  # its options
    NEGATES = 1
    SATURATES = 2
    TRANSPOSES_A = 4
    TRANSPOSES_B = 8

cdef enum:  # its sources, before those of C
    B_DESCRIPTOR
    ADDS
    METADATA
    A_OPERAND


cdef struct Changes:
    # A flag for each line.
    char rows[64]
    char columns[256]


cdef inline uint32_t _bytes_of(const SharedMatrix *matrix) noexcept nogil:
    return matrix.lines * matrix.depth * CHUNK


cdef inline int _first_lane(const Mask *lanes, int warp) noexcept nogil:
    return warp * WARP + lowest_bit(lanes.lanes[warp])


cdef inline int _place_in_warpgroup(Group group, int warp) noexcept nogil:
    return (group.first_thread // WARP + warp) % WARPGROUP_WARPS


cdef bint _copy_chunks(Group group, Operation *operation, const SharedMatrix *matrix, char *copy) noexcept nogil:
    """False after a fault."""
    cdef uint64_t unwatched_bytes = group.shared_bytes if queue_of(group.block).watcher == NULL else 0
    cdef uint32_t line, chunk, index, core, offset
    cdef int lane = mask_first(&operation.lanes)
    for line in range(0, matrix.lines, 8):
        for chunk in range(matrix.depth):
            core = core_offset(matrix, line, chunk)
            for index in range(CORE_LINES):
                offset = chunk_offset(matrix, core, index)
                if offset >= unwatched_bytes:
                    if reach(operation, lane, SHARED, group.shared_start + offset, CHUNK, CHUNK, READ) == NULL:
                        return False
                memcpy(copy, group.shared + offset, CHUNK)
                copy += CHUNK
    return True


cdef bint _find_changes(Group group, const SharedMatrix *matrix, const char *copy, char *changed) noexcept nogil:
    """False if there is none."""
    cdef bint any_change = False
    cdef uint32_t line, chunk, index, core, half
    cdef const char *now
    for line in range(0, matrix.lines, 8):
        for chunk in range(matrix.depth):
            core = core_offset(matrix, line, chunk)
            for index in range(CORE_LINES):
                now = group.shared + chunk_offset(matrix, core, index)
                for half in range(CORE_LINES if memcmp(now, copy, CHUNK) else 0):
                    if memcmp(now + 2 * half, copy + 2 * half, 2):
                        changed[matrix.first_line + line + (half if matrix.is_transposed else index)] = True
                        any_change = True
                copy += CHUNK
    return any_change


cdef inline void _arrange(
    const SharedMatrix *matrix, const char *copy, uint32_t lines, uint32_t *words, bint is_b
) noexcept nogil:
    """From the chunks of some lines to the words of `WarpgroupOperands`."""
    cdef uint32_t pitch = <uint32_t>MOST_COLUMNS if is_b else <uint32_t>WARP_ROWS, line, chunk, index, part
    cdef uint32_t *core
    cdef uint16_t *halves
    for line in range(0, lines, 8):
        for chunk in range(matrix.depth):
            core = words + 4 * chunk * pitch + line
            for index in range(CORE_LINES):
                if matrix.is_transposed:
                    halves = <uint16_t *>(core + index // 2 * pitch) + index % 2
                    for part in range(CORE_LINES):
                        halves[2 * (column_place(part) if is_b else part)] = (<const uint16_t *>copy)[part]
                else:
                    for part in range(4):
                        core[part * pitch + (column_place(index) if is_b else index)] = (<const uint32_t *>copy)[part]
                copy += CHUNK


cdef inline bint _has_shared_a(const Record *record) noexcept nogil:
    return record.source_count - record.result_count == A_OPERAND + 1


cdef void _take_registers(Group group, const Record *record, int warp, WarpgroupOperands *operands) noexcept nogil:
    cdef uint32_t index, lane, first_sum = record.source_count - record.result_count
    cdef const uint32_t *lanes
    for index in range(0 if _has_shared_a(record) else 4):
        lanes = <const uint32_t *>warp_lanes(source(group, record, A_OPERAND + index), warp)
        for lane in range(WARP):
            operands.a[index // 2 * 4 + lane % 4][index % 2 * 8 + lane // 4] = lanes[lane]
    memcpy(operands.metadata, warp_lanes(source(group, record, METADATA), warp), sizeof(operands.metadata))
    if lane_value(source(group, record, ADDS), _first_lane(&group.active, warp)):
        for index in range(record.result_count):
            memcpy(operands.sums[index], warp_lanes(source(group, record, first_sum + index), warp), 4 * WARP)
    else:
        memset(operands.sums, 0, record.result_count * 4 * WARP)
    if record.result_count < MOST_SUMS:  # the last panel may have columns to spare
        memset(operands.sums[record.result_count], 0, min(4, MOST_SUMS - record.result_count) * 4 * WARP)


cdef void _give_registers(Group group, const Record *record, int warp, const uint32_t *rows) noexcept nogil:
    cdef uint32_t index
    for index in range(record.result_count):
        memcpy(result(group, record, index).row + warp * 4 * WARP, rows + index * WARP, 4 * WARP)


cdef void _own_results(Group group, const Record *record) noexcept nogil:
    cdef uint32_t index
    for index in range(record.result_count):
        own_row(group, result(group, record, index))


cdef void _complete(Operation *operation, const Mask *lanes) noexcept nogil:
    """Its results are in place already."""


cdef WarpgroupProduct _product(const Record *record) noexcept nogil:
    cdef WarpgroupProduct product
    product.a_type, product.b_type = <MatrixElement>record.arguments[A_TYPE], <MatrixElement>record.arguments[B_TYPE]
    product.sum_type, product.selector = <MatrixElement>record.arguments[SUM_TYPE], record.arguments[SELECTOR]
    product.columns = record.result_count * (4 if product.sum_type == E_F16 else 2)
    product.negates = record.arguments[OPTIONS] & NEGATES != 0
    product.saturates = record.arguments[OPTIONS] & SATURATES != 0
    return product


cdef inline uint64_t _descriptor(Group group, const Record *record, int index, int warp) noexcept nogil:
    if index == A_OPERAND and not _has_shared_a(record):
        return 0
    return lane_value(source(group, record, index), _first_lane(&group.active, warp))


cdef inline Operation *_first_pending(Group group) noexcept nogil:
    return queue_of(group.block).chains[group.first_thread // WARP].first


cdef uint64_t _hash_of_a(const WarpgroupOperands *operands) noexcept nogil:
    cdef uint64_t state = 0
    cdef int index
    for index in range(LINE_WORDS * WARP_ROWS):
        state = (state ^ state >> 32 ^ (<const uint32_t *>operands.a)[index]) * 0x9E3779B97F4A7C15ULL
    return state


cdef void _disturb_earlier_turns(Group group, const Record *record, int warp, uint64_t registers) noexcept nogil:
    """A loop has one set of registers for an instruction's A, and ptxas does not keep the next turn from them."""
    cdef Operation *operation = _first_pending(group)
    cdef Reads *reads
    while operation != NULL:
        if operation.record == record and operation.lanes.lanes[warp]:
            reads = <Reads *>payload_of(operation)
            reads.is_disturbed |= reads.register_hashes[warp % WARPGROUP_WARPS] != registers
        operation = operation.next


cdef const Record *_disturb(Group group, const Record *record) noexcept nogil:
    """The argument is the product's number."""
    cdef Operation *operation = _first_pending(group)
    while operation != NULL:
        if operation.completion == MATRIX_GROUP and operation.record.arguments[NUMBER] == record.arguments[0]:
            (<Reads *>payload_of(operation)).is_disturbed |= operation.lanes.warps & group.active.warps != 0
        operation = operation.next
    return record + 1


cdef bint _multiply_in(Group group, const Record *record, const Mask *lanes, int first, int end) noexcept nogil:
    """For neighbouring warps of one warpgroup that have the same descriptors. False after a fault."""
    cdef WarpgroupProduct product = _product(record)
    cdef WarpgroupOperands operands
    cdef Reads reads
    cdef int warp, word
    memset(&reads, 0, sizeof(reads))
    reads.a = described_by(
        _descriptor(group, record, A_OPERAND, first), record.arguments[OPTIONS] & TRANSPOSES_A != 0,
        _place_in_warpgroup(group, first) * WARP_ROWS, (end - first) * WARP_ROWS * _has_shared_a(record), LINE_CHUNKS
    )
    reads.b = described_by(
        _descriptor(group, record, B_DESCRIPTOR, first), record.arguments[OPTIONS] & TRANSPOSES_B != 0, 0,
        product.columns, LINE_CHUNKS << (product.selector >= 0)
    )
    cdef Operation *operation = begin(
        group, record, lanes, MATRIX_GROUP, _complete, sizeof(Reads) + _bytes_of(&reads.b) + _bytes_of(&reads.a)
    )
    if operation == NULL:
        return False
    cdef char *b = <char *>payload_of(operation) + sizeof(Reads)
    cdef char *a = b + _bytes_of(&reads.b)
    if not (_copy_chunks(group, operation, &reads.b, b) and _copy_chunks(group, operation, &reads.a, a)):
        return False
    _arrange(&reads.b, b, reads.b.lines, operands.b[0], True)
    for word in range(2 * LINE_WORDS if product.columns % 16 else 0):
        memset(&operands.b[word][product.columns], 0, 4 * CORE_LINES)
    for warp in range(first, end):
        if reads.a.lines:
            _arrange(&reads.a, a + (warp - first) * WARP_ROWS * LINE_CHUNKS * CHUNK, WARP_ROWS, operands.a[0], False)
        _take_registers(group, record, warp, &operands)
        if not reads.a.lines:
            reads.register_hashes[warp % WARPGROUP_WARPS] = _hash_of_a(&operands)
            _disturb_earlier_turns(group, record, warp, reads.register_hashes[warp % WARPGROUP_WARPS])
        multiply_warpgroup(group.simd.name, &product, &operands)
        _give_registers(group, record, warp, operands.sums[0])
    memcpy(payload_of(operation), &reads, sizeof(Reads))
    submit(operation)
    return True


cdef inline bint _goes_with(Group group, const Record *record, int first, int warp) noexcept nogil:
    return (
        warp < group.warp_count and group.active.lanes[warp] != 0 and _place_in_warpgroup(group, warp) != 0
        and _descriptor(group, record, B_DESCRIPTOR, warp) == _descriptor(group, record, B_DESCRIPTOR, first)
        and _descriptor(group, record, A_OPERAND, warp) == _descriptor(group, record, A_OPERAND, first)
    )


cdef const Record *_multiply(Group group, const Record *record) noexcept nogil:
    cdef Mask rest = group.active, together
    cdef int first, end
    _own_results(group, record)
    while rest.warps:
        first = end = lowest_bit(rest.warps)
        if (group.first_thread + first * WARP | WARPGROUP_WARPS * WARP - 1) >= group.grid.block_threads:
            return group.fail(record, mask_first(&rest), ILLEGAL_INSTRUCTION, "wgmma in fewer than 128 threads")
        mask_clear(&together)
        while end == first or _goes_with(group, record, first, end):
            together.lanes[end], together.warps = rest.lanes[end], together.warps | 1U << end
            end += 1
        if not _multiply_in(group, record, &together, first, end):
            return interrupted()
        mask_remove(&rest, &together)
    return record + 1


cdef bint _find_changes_of_ending(Group group, uint32_t unfinished, Changes *changes) noexcept nogil:
    """For each of the group's warpgroups. False if there is none."""
    cdef const Operation *operation = _first_pending(group)
    cdef const Reads *reads
    cdef Changes *own
    cdef const char *b
    cdef bint any_change = False
    memset(changes, 0, GROUP_WARPGROUPS * sizeof(Changes))
    while operation != NULL:
        if operation.completion == MATRIX_GROUP and operation.commits > unfinished:
            if operation.lanes.warps & group.active.warps:
                reads = <Reads *>payload_of(operation)
                own = changes + lowest_bit(operation.lanes.warps) // WARPGROUP_WARPS
                b = <const char *>(reads + 1)
                any_change |= reads.is_disturbed | _find_changes(group, &reads.b, b, own.columns)
                any_change |= _find_changes(group, &reads.a, b + _bytes_of(&reads.b), own.rows)
                if reads.is_disturbed:
                    memset(own.rows, True, sizeof(own.rows))
        operation = operation.next
    return any_change


cdef inline bint _is_changed(const Changes *changes, int first_row, int lane, uint32_t element) noexcept nogil:
    cdef int row = first_row + element // 2 % 2 * 8 + lane // 4, column = element // 4 * 8 + lane % 4 * 2 + element % 2
    return changes.rows[row] | changes.columns[column]


cdef void _pass_sums_on(Group group, const Record *record, int warp, const Changes *changes) noexcept nogil:
    cdef uint32_t[MOST_AWAITED][WARP] sums
    cdef int first_row = _place_in_warpgroup(group, warp) * WARP_ROWS, lane
    cdef uint32_t index, place, half
    for index in range(record.result_count):
        memcpy(sums[index], warp_lanes(source(group, record, index), warp), 4 * WARP)
        place = group.registers[record.operands[2 * record.result_count + index]].base
        for lane in range(WARP if changes != NULL else 0):
            for half in range(2):
                if _is_changed(changes, first_row, lane, place >> 8 * half & (MOST_SUMS - 1)):
                    sums[index][lane] |= 0xFFFFU << 16 * half
    _give_registers(group, record, warp, sums[0])


cdef const Record *_wait(Group group, const Record *record) noexcept nogil:
    """The arguments are how many groups may stay unfinished, and whether it commits first."""
    cdef Changes[GROUP_WARPGROUPS] changes
    cdef uint32_t count = record.result_count
    cdef int warp
    if record.arguments[1]:
        commit_group(group, &group.active, MATRIX_GROUP)
    cdef bint any_change = _find_changes_of_ending(group, record.arguments[0], changes)
    wait_for_groups(group, &group.active, MATRIX_GROUP, record.arguments[0], False)
    if any_change or memcmp(record.operands, record.operands + count, count * sizeof(uint32_t)):
        _own_results(group, record)
        for warp in range(group.warp_count):
            if group.active.lanes[warp]:
                _pass_sums_on(group, record, warp, &changes[warp // WARPGROUP_WARPS] if any_change else NULL)
    return interrupted() if group.grid.has_fault else record + 1


cdef const Record *_resize_registers(Group group, const Record *record) noexcept nogil:
    """The arguments are the count less that at the kernel's start, and whether it is meant as an increase."""
    cdef Register *granted = own_row(group, result(group, record, 0))
    cdef Member *member = member_of(group)
    cdef int wanted = record.arguments[0], warp, own, other, spare
    if not member.has_used_setmaxnreg:
        memset(member.register_gains, 0, sizeof(member.register_gains))
        member.has_used_setmaxnreg = True
    for warp in range(group.warp_count):
        if not group.active.lanes[warp]:
            continue
        own, spare = group.first_thread // WARP + warp, 0
        if wanted < member.register_gains[own] and record.arguments[1]:
            return group.fail(record, _first_lane(&group.active, warp), ILLEGAL_INSTRUCTION, "setmaxnreg.inc to fewer")
        if wanted > member.register_gains[own] and not record.arguments[1]:
            return group.fail(record, _first_lane(&group.active, warp), ILLEGAL_INSTRUCTION, "setmaxnreg.dec to more")
        for other in range(own % WARPGROUP_WARPS, WARP, 4):  # the warps that share a scheduler share its registers
            spare -= wanted if other == own else member.register_gains[other]
        (<uint32_t *>granted.row)[warp] = ~0U if spare >= 0 else 0
        if spare >= 0:
            member.register_gains[own] = wanted
            group.block.side_effects += 1
    return record + 1


register_handler("hopper.warpgroups.multiply", _multiply)
register_handler("hopper.warpgroups.disturb", _disturb)
register_handler("hopper.warpgroups.wait", _wait)
register_handler("hopper.warpgroups.resize_registers", _resize_registers)
