"""How much Shapeseek accepts. Each limit lies above what users bring; see docs/formats.md."""

from shapeseek.errors import InvalidInputError

MEBIBYTE = 2**20
GIBIBYTE = 2**30

# One model file together with its side files.
MAX_MODEL_BYTES = GIBIBYTE
MAX_ATTACHMENTS = 1_000
# One file, counting every instance of a mesh.
MAX_TRIANGLES = 25_000_000
MAX_INSTANCES = 1_000_000
MAX_PARTS = 1_000

# One sketch, photo, mask or texture.
MAX_IMAGE_BYTES = 128 * MEBIBYTE
MAX_PIXELS = 120_000_000

# What is unpacked from one ZIP or 3MF file.
MAX_UNPACKED_BYTES = 4 * GIBIBYTE
MAX_ARCHIVE_MEMBERS = 100_000

# Photos of one object, in a view set or a query.
MAX_VIEWS = 256
MAX_RESULTS = 10_000
# Reads, and writes, that may wait in one process before it refuses more.
MAX_QUEUED_REQUESTS = 64

# What a worker may spend on one file before it is killed.
MAX_WORKER_SECONDS = 600
MAX_WORKER_BYTES = 8 * GIBIBYTE


def check_limit(name: str, amount: int, limit: int, unit: str) -> None:
    """Refuse `name` if it has more than `limit` of `unit`, which is a plural such as "pixels"."""
    if amount > limit:
        raise InvalidInputError(f"{name} has {amount:,} {unit}; the limit is {limit:,}")
