"""Arrow and NumPy let go of the interpreter's lock, so threads put several cores to work on a large table."""

from collections.abc import Callable, Collection, Iterator
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa

MAX_THREADS = 4


def each_in_threads[Item, Result](
    work: Callable[[Item], Result], items: Collection[Item]
) -> Iterator[Result]:
    """Like `map`: the results are in order, and the first item that fails raises. Only a few are made ahead."""
    count = min(len(items), pa.cpu_count(), MAX_THREADS)
    if count <= 1:
        yield from map(work, items)
        return
    with ThreadPoolExecutor(count) as pool:
        yield from pool.map(work, items, buffersize=count)


def in_threads[Item, Result](work: Callable[[Item], Result], items: Collection[Item]) -> list[Result]:
    return list(each_in_threads(work, items))


def alongside[Result](work: Callable[[], Result], other: Callable[[], object]) -> Result:
    """The work's result, once the other is done too. That runs in another thread, so without the database."""
    with ThreadPoolExecutor(1) as pool:
        pending, result = pool.submit(other), work()
        pending.result()
    return result
