"""The vector clocks, against plain sets of steps."""

import random

import pytest

from fakecuda._checker.tracking.clocks import START


@pytest.mark.parametrize("seed", range(4))
def test_clocks_order_steps_as_plain_sets_do(seed):
    rng = random.Random(seed)
    actors = rng.sample(range(64), 8) + rng.sample(range(64, 3000), 8) + [40_000]
    latest = dict.fromkeys(actors, (START, frozenset()))
    states, steps = [(START, frozenset())], []
    for _ in range(600):
        actor = rng.choice(actors)
        clock, known = latest[actor]
        if rng.random() < 0.5:
            clock, known = clock.after_step(actor), known | {len(steps)}
            steps.append(clock)
        else:
            other, others_known = rng.choice(states[-rng.choice((5, 100)) :])
            clock, known = clock.after_waiting(actor, other), known | others_known
        latest[actor] = clock, known
        states.append((clock, known))
        assert {number for number, step in enumerate(steps) if clock.includes(step)} == known
