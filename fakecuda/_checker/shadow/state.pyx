"""Collects the handlers' reports, and records a launch's use of each region."""

from libc.stdlib cimport calloc
from libc.string cimport memset

from fakecuda._checker.shadow.pages cimport grow, reserve
from fakecuda._checker.shadow.regions cimport find_region, prepare_stamps, table_lock
from fakecuda._executor.native cimport lock, unlock

cdef enum:
    GENERATIONS = 255


cdef class LaunchState:
    """Each launch stamps with the next generation, so it need not erase the stamps of earlier launches."""

    def __cinit__(self):
        global _launch_count
        _launch_count += 1
        self.watch.number = _launch_count
        self.watch.generation = (_launch_count % GENERATIONS + 1) << 56


cdef uint64_t _launch_count = 0


cdef inline bint _is_repeat(const Report *earlier, int problem, uint32_t site, uint32_t other_site) noexcept nogil:
    return earlier.problem == problem and earlier.site == site and earlier.other_site == other_site


cdef Report *report(
    BlockWatch *block, int problem, uint32_t site, uint32_t other_site, uint32_t thread
) noexcept nogil:
    """Count a problem. If it is the first of its kind at these sites, returns it for its details to be filled in."""
    cdef uint32_t count = block.report_count, step, index
    for step in range(count):
        index = (block.last_report[site] + step) % count
        if _is_repeat(&block.reports[index], problem, site, other_site):
            block.last_report[site] = index
            block.reports[index].count += 1
            return NULL
    if not grow(&block.reports, count, sizeof(Report)):
        return NULL
    cdef Report *new = &block.reports[count]
    memset(new, 0, sizeof(Report))
    new.problem, new.site, new.other_site, new.count = problem, site, other_site, 1
    new.thread, new.block, new.other_block = thread, block.number, block.number
    block.last_report[site] = count
    block.report_count += 1
    return new


cdef Usage *_usage_of(Watch *watch, Region *region, int shift) noexcept nogil:
    cdef Usage *usage = <Usage *>region.recent_usage if region.recent_launch == watch.number else watch.usages
    while usage != NULL and usage.region != region:
        usage = usage.next
    if usage == NULL:
        usage = <Usage *>calloc(1, sizeof(Usage))
        if usage == NULL:
            return NULL
        usage.region, usage.shift, usage.low = region, NO_WRITES, region.size
        usage.next, watch.usages = watch.usages, usage
        if watch.keeps_footprint and region.may_race:
            usage.marks, usage.marks_size = <uint8_t *>reserve(2 * region.size), 2 * region.size
    if shift < usage.shift and region.may_race:
        if prepare_stamps(region, watch.number // GENERATIONS, watch.is_large):
            usage.shift = shift
    region.recent_usage, region.recent_launch = usage, watch.number
    return usage


cdef Usage *find_usage(Watch *watch, uint64_t address, int shift) noexcept nogil:
    """NULL if no allocation holds the address. Only before the launch runs may `shift` be below `unnamed_shift`."""
    lock(table_lock())
    cdef Region *region = find_region(address)
    cdef Usage *usage = _usage_of(watch, region, shift) if region != NULL else NULL
    unlock(table_lock())
    return usage
