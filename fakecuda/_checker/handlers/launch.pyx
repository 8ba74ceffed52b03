"""One checked launch, as Python sets it up and reads its results."""

cimport cython
from libc.stdint cimport uint8_t, uint64_t
from libc.stdlib cimport calloc, free

from fakecuda._checker.handlers.blocks cimport free_block
from fakecuda._checker.shadow.footprints cimport take_runs
from fakecuda._checker.shadow.order cimport free_order, new_order
from fakecuda._checker.shadow.pages cimport release
from fakecuda._checker.shadow.state cimport (
    NO_WRITES, BlockWatch, LaunchState, Origin, Site, Usage, Watch, Window, find_usage, low_bits
)
from fakecuda._executor.buffers cimport allocate

from fakecuda._checker.handlers import access, barriers, collectives  # no-cython-lint: they register handlers
from fakecuda._checker.handlers import heap, hopper, tainted_branches, textures  # no-cython-lint

cdef enum:
    MODE_BITS = 4
    THREAD_BITS = 10
    GENERATION_SHIFT = 56
    MAX_CLOCK_BITS = 31
    LARGE_BLOCK_COUNT = 32


@cython.final
cdef class Tables:
    """A plan, as the handlers read it."""

    cdef Watch common
    cdef bint has_releases
    cdef uint8_t[::1] _sites, _windows

    def __init__(self, plan):
        cdef Watch *watch = &self.common
        cdef Site *sites
        cdef Window *windows
        self._sites = allocate(len(plan.sites) * sizeof(Site))
        self._windows = allocate(len(plan.windows) * sizeof(Window))
        watch.sites = sites = <Site *>&self._sites[0]
        watch.windows = windows = <Window *>&self._windows[0]
        for index, site in enumerate(plan.sites):
            sites[index] = vars(site)
        for index, window in enumerate(plan.windows):
            windows[index] = Window(window.offset, window.size, window.routine)
        watch.site_count, watch.window_count = len(plan.sites), len(plan.windows)
        watch.slot_count, watch.routine_count = plan.slot_count, plan.routine_count
        watch.shared_shift, watch.polls, watch.has_block_atomics = plan.shared_shift, plan.polls, plan.has_block_atomics
        watch.has_asynchrony, watch.maps_shared = plan.has_asynchrony, plan.maps_shared
        self.has_releases = plan.has_releases


@cython.final
cdef class LaunchWatch(LaunchState):
    cdef Tables _tables

    def __init__(self, Tables tables not None, block_count, bint keeps_footprint, bint is_dependent):
        cdef Watch *watch = &self.watch
        cdef uint64_t number = watch.number, generation = watch.generation
        self._tables, watch[0] = tables, tables.common
        watch.number, watch.generation = number, generation
        watch.unnamed_shift, watch.keeps_footprint, watch.is_dependent = NO_WRITES, keeps_footprint, is_dependent
        watch.is_large = block_count >= LARGE_BLOCK_COUNT
        watch.in_flight = <uint64_t>watch.has_asynchrony << (GENERATION_SHIFT - 1)
        self._lay_out_stamps((block_count - 1).bit_length() + watch.has_asynchrony)
        watch.origins = <Origin *>calloc(watch.site_count, sizeof(Origin))
        watch.order = new_order(block_count) if tables.has_releases else NULL
        if watch.origins == NULL or (tables.has_releases and watch.order == NULL):
            raise MemoryError()

    cdef _lay_out_stamps(self, int block_bits):
        """Divide a stamp's 64 bits. The clock gets what is left; if that is nothing, races are not checked."""
        cdef Watch *watch = &self.watch
        watch.mode_shift = (<object>watch.site_count).bit_length()
        watch.thread_shift = watch.mode_shift + MODE_BITS + 1
        watch.clock_shift = watch.thread_shift + THREAD_BITS
        watch.block_shift = max(GENERATION_SHIFT - block_bits, watch.clock_shift)
        watch.last_clock = low_bits(min(watch.block_shift - watch.clock_shift, <int>MAX_CLOCK_BITS))
        watch.thread_mask = ~low_bits(watch.block_shift) | low_bits(THREAD_BITS) << watch.thread_shift

    def __dealloc__(self):
        cdef Usage *usage
        cdef BlockWatch *block
        while self.watch.usages != NULL:
            usage, self.watch.usages = self.watch.usages, self.watch.usages.next
            release(usage.marks, usage.marks_size)
            free(usage)
        while self.watch.blocks != NULL:
            block = <BlockWatch *>self.watch.blocks
            self.watch.blocks = block.next
            free_block(block)
        free_order(self.watch.order)
        free(self.watch.origins)

    def expect_writes(self, uint64_t address, int shift):
        """Say that stores of 1 << shift bytes may reach the allocation at an address. False if there is none."""
        return find_usage(&self.watch, address, shift) != NULL

    def expect_writes_anywhere(self, int shift):
        self.watch.unnamed_shift = min(self.watch.unnamed_shift, shift)

    def reports(self):
        cdef BlockWatch *block = <BlockWatch *>self.watch.blocks
        found = []
        while block != NULL:
            found += [block.reports[index] for index in range(block.report_count)]
            block = block.next
        return found

    def early_reads(self):
        cdef BlockWatch *block = <BlockWatch *>self.watch.blocks
        found = []
        while block != NULL:
            found += [block.early_reads[index] for index in range(block.early_read_count)]
            block = block.next
        return found

    def origin(self, unsigned site):
        """The space and the address at which a site first got an undefined value."""
        if site < self.watch.site_count and self.watch.origins[site].is_known:
            return self.watch.origins[site].space, self.watch.origins[site].address

    def usages(self):
        """For each allocation that was touched: its number, whether it was written, and the runs of its footprint."""
        cdef const Usage *usage = self.watch.usages
        found = []
        while usage != NULL:
            found.append((usage.region.number, usage.was_written, take_runs(usage) if usage.marks != NULL else None))
            usage = usage.next
        return found
