"""The clocks and the index of ranges, against the plain forms of both."""

import random

import pytest

from fakecuda._checker.tracking.clocks import START
from fakecuda._checker.tracking.ranges import Ranges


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


def test_ranges_find_exactly_those_that_overlap():
    rng, ranges, plain = random.Random(1), Ranges(), {}
    for item in range(1500):
        start = rng.randrange(1 << 14)
        end = start + rng.randint(1, 1 << rng.randrange(14))
        assert sorted(ranges.overlapping(start, end)) == [k for k, (a, b) in plain.items() if a < end and start < b]
        ranges.add(item, start, end)
        plain[item] = start, end
        ranges.discard(dropped := rng.randrange(item + 1))
        plain.pop(dropped, None)
