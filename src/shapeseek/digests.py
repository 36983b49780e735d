"""Names a model by what it holds, so that identical files share one encoding."""

import hashlib
from collections.abc import Iterator

from shapeseek.formats import extension
from shapeseek.v1 import library_pb2


def digest_of(model: library_pb2.Model) -> str:
    """Hash a model with SHA-256. Of a mesh file's own name, only the extension counts."""
    digest = hashlib.sha256()
    for field in _fields(model):
        # Lengths keep the end of one field from passing as the start of the next.
        digest.update(len(field).to_bytes(8, "little"))
        digest.update(field)
    return digest.hexdigest()


def _fields(model: library_pb2.Model) -> Iterator[bytes]:
    yield from (extension(model.mesh.name).encode(), model.mesh.data)
    for attachment in sorted(model.attachments, key=lambda file: file.name):
        yield from (b"attachment", attachment.name.encode(), attachment.data)
    for photo in model.photos:
        yield from (b"photo", photo.image.name.encode(), photo.image.data, photo.mask.data)
