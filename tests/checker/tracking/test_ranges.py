import random

from fakecuda._checker.tracking.ranges import Ranges


def test_it_finds_what_a_search_of_all_items_finds():
    rng, ranges, known = random.Random(1), Ranges(), {}

    def some_range():
        start = rng.randrange(0, 4096, 16)
        return start, start + rng.choice([1, 4, 16, 17, 128, 3000])

    for item in range(2000):
        known[item] = some_range()
        ranges.add(item, *known[item])
        ranges.discard(dropped := rng.randrange(item + 1))
        known.pop(dropped, None)
        start, end = some_range()
        expected = [each for each, (low, high) in known.items() if low < end and start < high]
        assert sorted(ranges.overlapping(start, end)) == expected


def test_ranges_of_any_length_and_alignment():
    rng, ranges, plain = random.Random(1), Ranges(), {}
    for item in range(1500):
        start = rng.randrange(1 << 14)
        end = start + rng.randint(1, 1 << rng.randrange(14))
        assert sorted(ranges.overlapping(start, end)) == [k for k, (a, b) in plain.items() if a < end and start < b]
        ranges.add(item, start, end)
        plain[item] = start, end
        ranges.discard(dropped := rng.randrange(item + 1))
        plain.pop(dropped, None)
