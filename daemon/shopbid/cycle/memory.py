"""Freed memory stays with the process until it is asked back, and counts towards a container's limit."""

import pyarrow as pa


def release_freed_memory() -> None:
    """Arrow's own, and that of the C library, from which NumPy takes its arrays."""
    pa.default_memory_pool().release_unused()
    pa.system_memory_pool().release_unused()
