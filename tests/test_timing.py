import itertools

from fakecuda import _timing


def test_inner_time_counts_only_once(monkeypatch):
    seconds = dict.fromkeys(_timing.seconds_spent, 0)
    monkeypatch.setattr(_timing, "seconds_spent", seconds)
    monkeypatch.setattr(_timing, "perf_counter", itertools.count().__next__)
    with _timing.timed("decoding"):
        for activity in ("compiling", "decoding", "compiling"):
            with _timing.timed(activity):
                pass
    assert seconds == {"compiling": 2, "decoding": 5, "running": 0}
