"""The cores and memory that this process may use, which in a container are not the machine's."""

from contextlib import suppress
from pathlib import Path

import psutil

_CGROUP = Path("/sys/fs/cgroup")
# In versions 2 and 1 of Linux's control groups.
_MEMORY_LIMIT_FILES = ("memory.max", "memory/memory.limit_in_bytes")


def usable_cores() -> int:
    """Count cores, heeding affinity, a container's quota and `LOKY_MAX_CPU_COUNT`."""
    from joblib import cpu_count

    return cpu_count()


def memory_limit(cgroup: Path = _CGROUP) -> int:
    """Return the bytes that the machine has in all, or a container's limit if that is less."""
    amounts = [psutil.virtual_memory().total]
    for name in _MEMORY_LIMIT_FILES:
        with suppress(OSError, ValueError):  # no such file, or it says "max"
            amounts.append(int((cgroup / name).read_text()))
    return min(amounts)


def usable_memory(cgroup: Path = _CGROUP) -> int:
    """Return the bytes that the machine has free, or a container's limit if that is less."""
    return min(psutil.virtual_memory().available, memory_limit(cgroup))
