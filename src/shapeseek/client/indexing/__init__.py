"""Makes a library follow folders: scan them, compare with what it knows, send what changed."""

from shapeseek.client.indexing.options import IndexOptions
from shapeseek.client.indexing.run import index_paths
from shapeseek.client.indexing.watching import watch_paths

__all__ = ["IndexOptions", "index_paths", "watch_paths"]
