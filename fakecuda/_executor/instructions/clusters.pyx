"""A cluster's barrier, and griddepcontrol. Lanes that wait run their record again when the cluster wakes them."""

from libc.stdint cimport uint32_t

from fakecuda._executor.native cimport WARP, Mask, mask_remove, mask_summarise
from fakecuda._executor.state.cluster cimport Cluster, Member, cluster_of, member_of
from fakecuda._executor.state.group cimport (
    AT_CLUSTER_BARRIER, AT_GRID_DEPENDENCY, READY, Group, Record, interrupted, parked
)
from fakecuda._executor.state.handlers cimport register_handler


cdef const Record *_arrive(Group group, const Record *record) noexcept nogil:
    cdef Member *member = member_of(group)
    cdef int warp
    member.has_used_barrier = True
    for warp in range(group.warp_count):
        member.arrived[group.first_thread // WARP + warp] |= group.active.lanes[warp]
    return record + 1


cdef const Record *_wait(Group group, const Record *record) noexcept nogil:
    cdef Member *member = member_of(group)
    cdef uint32_t *released = member.released + group.first_thread // WARP
    cdef Mask waiting = group.active
    cdef int warp
    for warp in range(group.warp_count):
        waiting.lanes[warp] &= ~released[warp]
        released[warp] &= ~group.active.lanes[warp]
    mask_summarise(&waiting)
    if waiting.warps:
        group.park(record, &waiting, AT_CLUSTER_BARRIER)
        mask_remove(&group.active, &waiting)
    if not group.active.warps:
        return parked()
    member.awaited_phases = cluster_of(group).phases
    return record + 1


cdef const Record *_hold_if_triggered(Group group, const Record *record) noexcept nogil:
    """Stop the cluster here, so that a dependent launch can overtake it."""
    cdef Cluster *cluster = cluster_of(group)
    cdef uint32_t rank
    if group.grid.is_early or not cluster.holds_at_trigger:
        return record + 1
    for rank in range(cluster.size):
        if not (cluster.members[rank].has_triggered or cluster.members[rank].has_exited):
            return record + 1
    cluster.holds_at_trigger, cluster.is_held = False, True
    group.park(record + 1, &group.active, READY)
    return interrupted()


cdef const Record *_launch_dependents(Group group, const Record *record) noexcept nogil:
    member_of(group).has_triggered = True
    return _hold_if_triggered(group, record)


cdef const Record *_await_grid(Group group, const Record *record) noexcept nogil:
    if group.grid.is_early:
        group.park(record, &group.active, AT_GRID_DEPENDENCY)
        return parked()
    member_of(group).has_awaited_grid = True
    return _hold_if_triggered(group, record)


register_handler("cluster.arrive", _arrive)
register_handler("cluster.wait", _wait)
register_handler("dependents.launch", _launch_dependents)
register_handler("dependents.await_grid", _await_grid)
