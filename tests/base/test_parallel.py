"""Sharing one job's items with idle threads."""

from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest

from fwt_search.base.parallel import map_with_help


@pytest.mark.parametrize("threads", [1, 2, 5])
def test_jobs_that_fill_the_pool_get_their_results_in_order(threads):
    with ThreadPoolExecutor(threads) as pool:
        jobs = [pool.submit(map_with_help, str, iter(range(size)), pool) for size in (0, 1, 3000, 7, 500)]
        assert [job.result(10) for job in jobs] == [list(map(str, range(size))) for size in (0, 1, 3000, 7, 500)]


def test_a_failure_on_any_thread_ends_the_work():
    with ThreadPoolExecutor(3) as pool:
        for failing in range(0, 5000, 250):
            with pytest.raises(ZeroDivisionError):
                map_with_help(lambda x: 1 / x, count(-failing), pool)
