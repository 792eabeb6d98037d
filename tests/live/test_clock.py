"""The time of a silent stream."""

import pytest

from offpath._core import StreamClock


@pytest.mark.parametrize(
    ("unit", "heard", "gain"),
    [
        ("s", [(0, 0), (5000, 2)], 10),
        ("ms", [(0, 0), (2000, 2)], 10_000),
        ("frames", [(0, 0), (8, 2)], 40),
        ("frames", [(0, 0), (90_000, 2)], 250),
        ("frames", [(900, -7), (0, 0), (8, 2)], 40),
    ],
    ids=["seconds", "milliseconds", "slow frames", "a fast replay", "a restart"],
)
def test_ten_seconds_of_silence(unit, heard, gain):
    clock = StreamClock(unit, 1)
    for t, now in heard:
        clock.hear(t, now)
    assert clock.in_silence(2.5) is None
    assert clock.in_silence(13) == heard[-1][0] + gain
