"""Missing waits and proxy fences, and shared memory whose block is not there."""

from __future__ import annotations

from fakecuda._checker.explain.checked_launch import CheckedLaunch, Explained, Report, verb
from fakecuda._checker.instrument.plan import Site
from fakecuda._checker.shadow.state import Mode, Problem
from fakecuda._ptx.ir import AsyncCopy, AsyncOp, Completion, Space

KEEP_BLOCK = "end the kernel with cluster.sync(), so that no block exits while another may use its shared memory"
_ON_BARRIER = "wait on its mbarrier until the phase has ended (try_wait in a loop, with the right parity)"


def _is_product(site: Site) -> bool:
    return bool(site.op and site.op.statement and site.op.statement.mnemonic == "wgmma")


def noun(site: Site) -> str:
    return "wgmma" if _is_product(site) else "asynchronous copy"


def wait_for(site: Site) -> str:
    """How to wait until the operation has made the access that the site stands for."""
    if _is_product(site):
        return "put wgmma.commit_group and then wgmma.wait_group after the product"
    if isinstance(site.op, AsyncCopy):
        return "commit the copy and then wait for its group (__pipeline_commit(), then __pipeline_wait_prior())"
    if isinstance(site.op, AsyncOp) and site.op.writes_global:
        wait = "wait_group.read" if site.mode is Mode.PLAIN_READ else "wait_group, without .read,"
        return f"put cp.async.bulk.commit_group and then cp.async.bulk.{wait} after the copy"
    return _ON_BARRIER


def starts_too_early(launch: CheckedLaunch, report: Report) -> bool:
    """Whether the other site is an operation that the code means to come after the access, and not before it."""
    access, operation, plan = launch.site(report.site), launch.site(report.other_site), launch.program.plan
    if not operation.is_async or (report.block, report.thread) == (report.other_block, report.other_thread):
        return False
    return plan.leads_freely_to(access, operation) and not plan.leads_freely_to(operation, access)


def as_race_if_early(launch: CheckedLaunch, report: Report) -> Report:
    """What such an operation lacks is a barrier before it, and not a wait after it."""
    if report.problem != Problem.MISSING_WAIT or not starts_too_early(launch, report):
        return report
    space, mode = divmod(report.detail, 256)
    problem = Problem.SHARED_RACE if space == Space.SHARED else Problem.GLOBAL_RACE
    return report._replace(problem=problem, detail=mode << 8 | launch.site(report.other_site).mode)


def _early_registers(launch: CheckedLaunch, report: Report) -> Explained:
    if _is_product(launch.site(report.site)):
        message = "gives a wgmma new registers of A while its turn before is still reading them"
        advice = "wait for the product with wgmma.wait_group before its A is loaded again"
        return launch.finding("missing-wait", message, advice, launch.lines(report, "starts it again"), report)
    product = launch.program.lines(launch.site(report.other_site), "this product is unfinished")
    message, advice = "reads the accumulator of an unfinished wgmma", "put wgmma.wait_group 0 after the loop"
    return launch.finding("missing-wait", message, advice, launch.lines(report, "reads it") + product, report)


def _stale_map(launch: CheckedLaunch, report: Report) -> Explained:
    location = launch.describe_address(Space.GLOBAL, report.address)
    message = f"uses the tensor map at {location.text}, and may not see that it has changed"
    advice = "put fence.proxy.tensormap::generic.acquire on the map before the copy, in each block that uses it"
    return launch.finding("missing-proxy-fence", message, advice, launch.lines(report, "uses it"), report)


def missing_wait(launch: CheckedLaunch, report: Report) -> Explained:
    if not report.detail:  # it has no state space
        return _early_registers(launch, report)
    (space, mode), operation = divmod(report.detail, 256), launch.site(report.other_site)
    location = launch.describe_address(space, report.address)
    doing = "reading" if operation.mode is Mode.PLAIN_READ else "writing"
    advice = wait_for(operation)
    is_other_thread = (report.block, report.thread) != (report.other_block, report.other_thread)
    if is_other_thread and advice != _ON_BARRIER:
        advice += "; the thread that started it must wait before the barrier that lets the others go on"
    lines = launch.lines(report, f"{verb(mode)} it") + launch.other_lines(report, f"has started {doing} it")
    article = "a" if _is_product(operation) else "an"
    message = f"{verb(mode)} {location.text} while {article} {noun(operation)} is still {doing} it"
    return launch.finding("missing-wait", message, advice, lines, report, related=location.allocation_site)


def missing_proxy_fence(launch: CheckedLaunch, report: Report) -> Explained:
    if not report.other_site:
        return _stale_map(launch, report)
    location = launch.describe_address(Space(report.detail // 256), report.address)
    name = noun(launch.site(report.site))
    message = f"has an ordinary store to {location.text} that the {name} which reads it may not see"
    advice = "put fence.proxy.async (cuda::ptx::fence_proxy_async) after the stores, and before the barrier"
    lines = launch.lines(report, "starts reading it") + launch.other_lines(report, "writes it")
    return launch.finding("missing-proxy-fence", message, advice, lines, report, related=location.allocation_site)


def exit_in_flight(launch: CheckedLaunch, report: Report) -> Explained:
    site = launch.site(report.site)
    advice = f"{wait_for(site)}, before the block exits"
    if report.detail == Completion.MBARRIER and launch.work.cluster:
        advice += f"; between blocks, also {KEEP_BLOCK}"
    message = f"lets a block exit while the {noun(site)} that uses its shared memory is unfinished"
    return launch.finding("block-lifetime", message, advice, launch.lines(report, "starts it"), report)


def block_not_started(launch: CheckedLaunch, report: Report) -> Explained:
    does = verb(launch.site(report.site).mode)
    message = f"{does} the shared memory of block rank {report.detail}, which may not have started"
    advice = "call cluster.sync() before the first access to another block's shared memory"
    return launch.finding("block-lifetime", message, advice, launch.lines(report, "does so here"), report)
