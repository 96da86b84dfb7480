"""Arrow and NumPy let go of the interpreter's lock, so threads put several cores to work on a large table."""

from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa

MAX_THREADS = 4


def in_threads[Item, Result](work: Callable[[Item], Result], items: Collection[Item]) -> list[Result]:
    """Like `map`: the results are in order, and the first item that fails raises."""
    count = min(len(items), pa.cpu_count(), MAX_THREADS)
    if count <= 1:
        return list(map(work, items))
    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(work, items))
