"""`triton.autotune` tries configurations and times none, since a CPU's times say nothing about a GPU's.

A trial is one launch with the tuner's hooks. There is always one, since on a GPU tuning ruins the result of a kernel
that updates its arguments and lacks `reset_to_zero` or `restore_value`.
"""

from __future__ import annotations

import functools
import math
import sys
from collections.abc import Callable
from typing import Any

from fakecuda._settings import settings

_USABLE, _PASSED_OVER = 0.0, math.inf  # in place of times. Triton takes the first of the least
_QUANTILES = 3


class _Tuning:
    """The trials for one key."""

    def __init__(self) -> None:
        self.has_choice = False
        self.comparison: Any = None


def replace_timing(autotuner: Any) -> None:
    tuner_class = autotuner.Autotuner
    prune, try_config = tuner_class.prune_configs, tuner_class._bench

    @functools.wraps(prune)
    def start_tuning(tuner: Any, keywords: dict[str, Any]) -> list[Any]:
        configs = list(prune(tuner, keywords))
        tuner._fakecuda_tuning = _Tuning()
        first = (settings.autotune - 1) % max(len(configs), 1) if isinstance(settings.autotune, int) else 0
        return configs[first:] + configs[:first]

    @functools.wraps(try_config)
    def try_if_needed(tuner: Any, *arguments: Any, config: Any, **keywords: Any) -> list[float]:
        tuning, tries_all = vars(tuner).setdefault("_fakecuda_tuning", _Tuning()), settings.autotune == "all"
        if tuning.has_choice and not tries_all:
            return [_PASSED_OVER] * _QUANTILES
        if tries_all and tuning.comparison is None and "torch" in sys.modules:
            from fakecuda._clients.triton_jit.comparison import Comparison

            tuning.comparison = Comparison(tuner.base_fn.__name__, {**tuner.nargs, **keywords})
        trial = functools.partial(try_config, tuner, *arguments, config=config, **keywords)
        times: list[float] = tuning.comparison.run(config, trial) if tuning.comparison else trial()
        tuning.has_choice |= times[0] == _USABLE
        return times

    def tune_afresh(tuner: Any, key: object, configs: object, tune: Callable[[], None]) -> bool:
        tune()
        return False

    run = tuner_class.run

    @functools.wraps(run)
    def run_and_forget(tuner: Any, *arguments: Any, **keywords: Any) -> Any:
        try:
            return run(tuner, *arguments, **keywords)
        finally:
            vars(tuner).pop("_fakecuda_tuning", None)  # a comparison holds the tensors

    tuner_class.run, tuner_class.prune_configs, tuner_class._bench = run_and_forget, start_tuning, try_if_needed
    tuner_class.do_bench, tuner_class.check_disk_cache = staticmethod(_launch_once), tune_afresh


def _launch_once(launch: Callable[[], object], quantiles: object = None) -> list[float]:
    launch()
    if (torch := sys.modules.get("torch")) and torch.cuda.is_initialized():
        torch.cuda.synchronize()  # as timing does, so a capture refuses it
    return [_USABLE] * _QUANTILES
