"""The instrumented copy of each kernel."""

from __future__ import annotations

from functools import partial
from weakref import WeakKeyDictionary

from fakecuda import _executor, _ptx
from fakecuda import _runtime as rt
from fakecuda._checker.handlers.launch import Tables
from fakecuda._checker.instrument import instrument
from fakecuda._checker.instrument.plan import Plan, Site
from fakecuda._checker.kernel_source import pointers_if_restricted
from fakecuda._checker.places import Places, lines_of
from fakecuda._checker.reporting.findings import Location
from fakecuda._compile.locations.library_files import is_library_file
from fakecuda._ptx.ir import Op

_MERGED = "or here: the compiler has merged these lines"
_MAX_CALLS = 3


def _is_users(op: Op) -> bool:
    frames = op.statement.site.frames if op.statement else ()
    return any(frame.line > 0 and not is_library_file(frame.file) for frame in frames)


class CheckedProgram:
    def __init__(self, kernel: rt.Kernel, probes: _executor.Probes | None, places: Places) -> None:
        module = kernel.module
        self.probes, self.places, self._source_map = probes, places, module.source_map
        self.plan = Plan(partial(places.number, module.source_map))
        if not module.source_map.is_clients_own:
            self.plan.pointers = pointers_if_restricted(kernel)
        add_checks = partial(instrument, self.plan, module.source_map.text_of)
        self.program = _executor.load(
            module.ptx, kernel.name, module.addresses, optimise=False, instrument=add_checks, probes=probes
        )
        self.tables = Tables(self.plan)

    def lines(self, site: Site, note: str) -> list[Location]:
        lines = self.places.lines(site.place, note)
        callers = self._users_calls(site.op) if site.op and not _is_users(site.op) else []
        if not callers:
            others = [self.places.lines(place, _MERGED)[0] for place in site.other_places]
            return lines + [line for line in others if line[:2] not in [known[:2] for known in lines]]
        first, *others = dict.fromkeys(lines_of(self._source_map, call, note)[0] for call in callers)
        return [first, *(line._replace(note="or here") for line in others)][:_MAX_CALLS]

    def lines_at(self, position: _ptx.Site, note: str) -> list[Location]:
        """Of an instruction at which the executor has stopped."""
        op = self.plan.op_at(position)
        return self.lines(self.plan.site_of(op), note) if op else lines_of(self._source_map, position, note)

    def _users_calls(self, op: Op) -> list[_ptx.Site]:
        """Library functions that are not inlined, as under -G, have no line of the user's but those that call them."""
        found, pending, seen = [], [op], {op}
        while pending:
            for call in self.plan.calls_of(pending.pop()):
                if call.statement and _is_users(call):
                    found.append(call.statement.site)
                elif call not in seen:
                    seen.add(call)
                    pending.append(call)
        return found

    def lines_of_mark(self, mark: int, note: str) -> list[Location]:
        site = self.plan.marked_sites.get(mark)
        return self.lines(site, note) if site else []


_places = Places()
_programs: WeakKeyDictionary[rt.Kernel, CheckedProgram] = WeakKeyDictionary()


def checked_program(launch: rt.KernelLaunch) -> CheckedProgram:
    known = _programs.get(launch.kernel)
    if known is None or known.probes is not launch.probes:
        known = _programs[launch.kernel] = CheckedProgram(launch.kernel, launch.probes, _places)
    return known
