"""Keeps the C allocator from handing the encoder's working memory back after every call."""

from shapeseek.limits import MEBIBYTE


def keep_freed_memory() -> None:
    """Free one large block. glibc then keeps blocks up to that size, and does not map them anew.

    Otherwise the page faults of its temporary arrays cost a sketch as much as its arithmetic.
    See M_MMAP_THRESHOLD in mallopt(3). The block is never written, so it takes no memory.
    """
    bytes(16 * MEBIBYTE)
