"""Finds the entry that a file had before it was moved or renamed."""

import posixpath
import threading

from shapeseek.client.indexing.inventory import Indexed, Inventory, Place
from shapeseek.client.indexing.planning import Plan, Task
from shapeseek.client.indexing.roots import Roots, is_present


class Moves:
    """Gives each indexed file to at most one successor. Threads may share it.

    Attributes:
        claimed: The old places of the files that moved.
    """

    def __init__(self, inventory: Inventory, roots: Roots, plan: Plan) -> None:
        self.claimed: set[Place] = set()
        self._inventory = inventory
        self._roots = roots
        self._vanished = plan.vanished
        self._lock = threading.Lock()

    def claim(self, task: Task, digest: str, file_id: str) -> Indexed | None:
        """Find the file that this one was: itself in another root, or its like that is gone."""
        current = self._inventory.files.get(task.place)
        if current and current.digest == digest:
            return None
        other_places = self._roots.other_places(task.root, task.found.path, task.found.member)
        itself = [file for place in other_places if (file := self._inventory.files.get(place))]
        alike = self._inventory.by_digest.get(digest, [])
        gone = [file for file in alike if self._is_gone(file, file_id)]
        # Among identical files that moved together, each should keep its own tags.
        base_name = posixpath.basename(task.name)
        gone.sort(
            key=lambda file: (
                file.source.file_id != file_id,
                posixpath.basename(file.name) != base_name,
            )
        )
        with self._lock:
            for file in itself + gone:
                if file.place not in self.claimed:
                    self.claimed.add(file.place)
                    return file
        return None

    def _is_gone(self, file: Indexed, file_id: str) -> bool:
        if file.place in self._vanished:
            return True
        location = self._roots.location(file.source.root)
        if location is None:
            return False
        try:
            (location / file.source.path).lstat()
        except OSError as error:
            # A copy of a file on an unplugged drive must not take that file's entry.
            is_same_file = bool(file_id) and file.source.file_id == file_id
            return isinstance(error, FileNotFoundError) and (is_same_file or is_present(location))
        return False
