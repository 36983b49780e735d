"""A vocabulary's channels, run together on one mesh, view set or query."""

from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor

from shapeseek.arrays import Floats
from shapeseek.features import Features, ViewVectors
from shapeseek.presets import Channel
from shapeseek.vocabulary import Vocabulary
from shapeseek_encoder.contour.channel import ContourEncoder
from shapeseek_encoder.pose import upright
from shapeseek_encoder.semantic.channel import SemanticEncoder
from shapeseek_encoder.subjects import Mesh, Photo
from shapeseek_encoder.words.channel import WordsEncoder


class Channels:
    """Each method raises LibraryStateError if the preset has no channel for its input."""

    def __init__(self, vocabulary: Vocabulary, *, threads: int) -> None:
        preset, arrays = vocabulary.preset, vocabulary.arrays
        self.preset = preset
        self._threads = threads
        self._contour = preset.contour and ContourEncoder(
            preset.contour, arrays["contour"], threads=threads
        )
        self._words = preset.words and WordsEncoder(preset.words, arrays["words"])
        self._semantic = preset.semantic and SemanticEncoder(
            preset.semantic, arrays["semantic"], threads=threads
        )

    def encode_mesh(self, mesh: Mesh) -> tuple[Features, Floats]:
        """Encode a prepared mesh, and give the (3, 3) rotation that stands it upright."""
        with ThreadPoolExecutor(self._threads) as pool:
            pending = pool.submit(self._words.encode_mesh, mesh) if self._words else None
            contour, semantic, pose = pool.submit(self._encode_posed, mesh).result()
        words = pending.result() if pending else None
        return Features(contour=contour, semantic=semantic, words=words), pose

    def encode_view_set(self, photos: Sequence[Photo]) -> tuple[Features, list[str]]:
        """Encode an object of the library, and name the photos that were of no use."""
        self.preset.channels_for("photo")
        words, warnings = self._words.encode_photos(photos) if self._words else (None, [])
        semantic = self._semantic.encode_view_set(photos) if self._semantic else None
        return Features(semantic=semantic, words=words), warnings

    def encode_sketch(self, ink: Floats, skipped: Collection[Channel] = ()) -> Features:
        self.preset.channels_for("sketch")
        contour = None if "contour" in skipped else self._contour
        semantic = None if "semantic" in skipped else self._semantic
        return Features(
            contour=contour.encode_sketch(ink) if contour else None,
            semantic=semantic.encode_sketch(ink) if semantic else None,
        )

    def encode_photos(self, photos: Sequence[Photo], skipped: Collection[Channel] = ()) -> Features:
        self.preset.channels_for("photo")
        words = None if "words" in skipped else self._words
        semantic = None if "semantic" in skipped else self._semantic
        return Features(
            words=words.encode_photos(photos)[0] if words else None,
            semantic=semantic.encode_photos(photos) if semantic else None,
        )

    def encode_text(self, text: str, skipped: Collection[Channel] = ()) -> Features:
        self.preset.channels_for("text")
        semantic = None if "semantic" in skipped else self._semantic
        return Features(semantic=semantic.encode_text(text) if semantic else None)

    def _encode_posed(self, mesh: Mesh) -> tuple[ViewVectors | None, ViewVectors | None, Floats]:
        """The contours and the semantic vectors, which depend on the pose, and the pose."""
        semantic, pose = (
            self._semantic.encode_mesh(mesh) if self._semantic else (None, upright(mesh))
        )
        return self._contour.encode_mesh(mesh, pose) if self._contour else None, semantic, pose
