# What the blocks of one cluster share. They run on one host thread, so none of it needs a lock.
# A launch without clusters has one for each block.

from libc.stdint cimport int16_t, uint32_t, uint64_t

from fakecuda._executor.state.group cimport Group, Record
from fakecuda._executor.state.thread_block cimport ThreadBlock

cdef enum:
    MAX_CLUSTER_BLOCKS = 16
    RANK_SHIFT = 27  # mirrors _ptx/machine.py


cdef struct Visit:
    # An access to another block's shared memory.
    uint32_t phase  # of the cluster's barrier: the first that can follow it
    int lane
    void *group
    const Record *record


cdef struct Member:
    void *block
    bint has_started, has_exited
    bint has_triggered, has_awaited_grid  # griddepcontrol, by any of its threads
    uint32_t awaited_phases  # how many had ended when one of its threads last passed the barrier
    Visit last_visit
    bint has_used_barrier
    uint32_t arrived[32]  # the lanes of each warp, in this phase
    uint32_t released[32]  # those that arrived in an earlier phase, and have not waited since
    bint has_used_setmaxnreg
    int16_t register_gains[32]  # of each warp's threads, by that


cdef struct Cluster:
    uint32_t size
    uint32_t phases  # of its barrier, that have ended
    bint holds_at_trigger, is_held  # for the sake of a dependent launch
    Member members[MAX_CLUSTER_BLOCKS]


cdef inline Cluster *cluster_of(Group group) noexcept nogil:
    return <Cluster *>group.block.cluster


cdef inline Member *member_of(Group group) noexcept nogil:
    return &cluster_of(group).members[group.block.rank]


cdef inline uint32_t rank_of(Group group, uint32_t address) noexcept nogil:
    """Of the block that a shared address belongs to. The cluster may have no such block."""
    return address >> RANK_SHIFT if group.grid.maps_shared else group.block.rank


cdef inline uint32_t in_rank(Group group, uint32_t address, uint32_t rank) noexcept nogil:
    """The same place in another block, as `mapa` gives it."""
    return address & ((1U << RANK_SHIFT) - 1) | rank << RANK_SHIFT if group.grid.maps_shared else address


cdef inline bint is_in_other_block(Group group, uint64_t host_address) noexcept nogil:
    cdef const Cluster *cluster = cluster_of(group)
    cdef uint32_t rank
    for rank in range(cluster.size):
        if host_address - <uint64_t>&(<ThreadBlock>cluster.members[rank].block).shared[0] < group.shared_bytes:
            return rank != group.block.rank
    return False
