"""Work on threads keeps its order, and stops when its caller gives up."""

import threading
from concurrent.futures import CancelledError

import pytest

from trees.threads import for_each, ordered_map, stop_if_cancelled


def test_nested_maps_keep_their_order():
    def row(first):
        return list(ordered_map(lambda second: (first, second), range(9), 2))

    assert list(ordered_map(row, range(9), 2)) == [[(a, b) for b in range(9)] for a in range(9)]


@pytest.mark.parametrize("jobs", [1, 3, 50])
def test_each_item_is_worked_once(jobs):
    seen = []
    for_each(seen.append, range(20), jobs)
    assert sorted(seen) == list(range(20))


def test_a_failure_stops_the_work_still_running():
    started, stopped = threading.Event(), threading.Event()

    def work(item):
        if item == 0:
            started.wait()
            raise ZeroDivisionError
        started.set()
        try:
            while True:
                stop_if_cancelled()
        except CancelledError:
            stopped.set()

    with pytest.raises(ZeroDivisionError):
        list(ordered_map(work, range(2), 2))
    assert stopped.wait(30)
