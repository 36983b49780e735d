"""Where a picture's features lie, on a grid or at detected keypoints, and their descriptors."""

from collections.abc import Sequence

import cv2
import numpy as np

from shapeseek.arrays import Floats, unit_rows
from shapeseek.parameters.words import WordsParameters
from shapeseek_encoder.distinct import distinct_views
from shapeseek_encoder.words import sift
from shapeseek_encoder.words.pictures import Picture

CELL_PER_KEYPOINT_SIZE = 1.5  # A cell is 3σ wide, and OpenCV's size is 2σ.
_LEAST_COVER = 0.03
_THUMBNAIL = (32, 32)


def describe_picture(picture: Picture, parameters: WordsParameters) -> Floats:
    """The (N, 128) descriptors of the picture's features. A blank picture has none."""
    sizes = domain_sizes(parameters)
    if parameters.grid is None:
        descriptors = sift.describe(picture.brightness, keypoint_frames(picture), sizes=sizes)
    else:
        frames = grid_frames(picture, grid=parameters.grid, cell=parameters.cell)
        describe = _describe_folded if parameters.folded else sift.describe
        descriptors = describe(picture.brightness, frames, sizes=sizes)
    return descriptors[descriptors.any(axis=1)]


def distinct_pictures(pictures: Sequence[Picture], parameters: WordsParameters) -> list[int]:
    """Indices of the pictures that do not nearly repeat an earlier one."""
    if parameters.view_similarity is None:
        return list(range(len(pictures)))
    thumbnails = np.array(
        [cv2.resize(p.brightness, _THUMBNAIL, interpolation=cv2.INTER_AREA) for p in pictures]
    ).reshape(len(pictures), np.prod(_THUMBNAIL))
    vectors = unit_rows(thumbnails - thumbnails.mean(axis=1, keepdims=True))
    return distinct_views(vectors, similarity=parameters.view_similarity).tolist()


def domain_sizes(parameters: WordsParameters) -> Floats:
    return np.linspace(parameters.smallest_domain, parameters.largest_domain, parameters.domains)


def grid_frames(picture: Picture, *, grid: int, cell: float) -> Floats:
    """Upright frames (N, 4), as `sift.describe` takes them, where the grid touches the object."""
    size = len(picture.cover)
    cover = cv2.resize(picture.cover, (grid, grid), interpolation=cv2.INTER_AREA)
    y, x = (np.array(np.nonzero(cover > _LEAST_COVER)) + 0.5) * size / grid - 0.5
    return np.column_stack([x, y, np.full_like(x, cell * size), np.zeros_like(x)])


def keypoint_frames(picture: Picture) -> Floats:
    """Frames (N, 4) at Lowe's difference-of-Gaussian keypoints, each with its size and angle."""
    keypoints = cv2.SIFT.create().detect(cv2.convertScaleAbs(picture.brightness, alpha=255))
    return np.array(
        [(*k.pt, CELL_PER_KEYPOINT_SIZE * k.size, np.radians(k.angle)) for k in keypoints]
    ).reshape(-1, 4)


def _describe_folded(image: Floats, frames: Floats, *, sizes: Floats) -> Floats:
    """Describe each frame as if the image were turned and mirrored to put it in the first octant.

    The set of descriptors is then the same for all eight quarter turns and reflections. Frames on
    a diagonal belong to two octants, and are left out.
    """
    x, y = frames[:, :2].T - (len(image) - 1) / 2
    off_diagonal = np.abs(np.abs(x) - np.abs(y)) > 1e-6
    bearings = np.arctan2(y, x)[off_diagonal]
    turns = np.rint(bearings / (np.pi / 2)) * (np.pi / 2)
    turned = np.column_stack([frames[off_diagonal, :3], turns])
    descriptors = sift.describe(image, turned, sizes=sizes)
    descriptors[bearings < turns] = sift.mirror(descriptors[bearings < turns])
    return descriptors
