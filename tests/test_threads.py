import threading
import time
from itertools import count, islice

import pytest

from facepad.threads import map_on_threads


@pytest.mark.parametrize("jobs", [1, 3, -1])
def test_results_come_in_order_even_from_an_endless_source(jobs):
    assert list(map_on_threads(str, range(99), jobs)) == list(map(str, range(99)))
    assert list(islice(map_on_threads(str, count(), jobs), 3)) == ["0", "1", "2"]


def test_no_thread_is_still_at_work_when_an_error_comes_out():
    second_started, finished = threading.Event(), []

    def work(number):
        if number == 0:
            second_started.wait(60)
            raise OSError("full")
        second_started.set()
        time.sleep(0.1)
        finished.append(number)

    with pytest.raises(OSError, match="full"):
        list(map_on_threads(work, range(2), 2))
    assert finished == [1]
