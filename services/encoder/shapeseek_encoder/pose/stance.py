"""Judge from its geometry which way up a model stands.

Things tend to rest on a wide base with their weight above it, and seldom mirror top to bottom
(Fu et al. 2008 learn from such cues; the weights here are fixed).
"""

import cv2
import numpy as np

from shapeseek.arrays import Floats
from shapeseek_encoder.pose.cloud import Cloud
from shapeseek_encoder.pose.frame import natural_frame
from shapeseek_encoder.subjects import Mesh

_SOLE = 0.04  # Of the height: what is this low counts as touching the ground.
_FILE_PRIOR = np.array([0, 2.0, 1.5])  # Files are mostly Y-up or Z-up.


def upright(mesh: Mesh) -> Floats:
    """The likeliest pose (3, 3) of a prepared mesh, from its geometry and its file's axes."""
    return likely_poses(mesh)[0][0]


def likely_poses(mesh: Mesh) -> tuple[Floats, Floats]:
    """The six ways (6, 3, 3) to stand a model on its own axes, and their merits (6,), best first.

    `vertices @ pose.T` has Y up and the longer level side along X. Quarter turns of the model give
    the same six posed shapes, and change only the merits.
    """
    cloud = Cloud.of(mesh)
    frame = natural_frame(cloud)
    poses = np.array([_stand(cloud, frame, axis, sign) for axis in range(3) for sign in (1, -1)])
    merits = np.array([_plausibility(cloud, pose) for pose in poses])
    merits += np.maximum(poses[:, 1], 0) @ _FILE_PRIOR
    order = np.argsort(-merits, kind="stable")
    return poses[order].astype(np.float32), merits[order]


def _stand(cloud: Cloud, frame: Floats, axis: int, sign: int) -> Floats:
    up = sign * frame[axis]
    level = np.delete(frame, axis, axis=0)
    along = level[(level @ cloud.points.T).std(axis=1).argmax()]
    # Which end points right is settled by where the weight lies, so that it turns with the model.
    ahead = np.cross(along, up)
    offsets = np.concatenate([cloud.points @ along, cloud.points @ ahead])
    if offsets**2 @ offsets < 0:
        along, ahead = -along, -ahead
    return np.array([along, up, ahead])


def _plausibility(cloud: Cloud, pose: Floats) -> float:
    posed = cloud.surface.vertices @ pose.T
    plan, heights = np.ascontiguousarray(posed[:, ::2], np.float32), posed[:, 1]
    base = cv2.convexHull(plan[heights <= heights.min() + _SOLE * np.ptp(heights)])
    breadth = max(cv2.contourArea(cv2.convexHull(plan)), 1e-6) ** 0.5
    support = cv2.contourArea(base) ** 0.5 / breadth
    balance = np.clip(10 * cv2.pointPolygonTest(base, (0, 0), measureDist=True) / breadth, -1, 1)
    return 2 * support + 0.2 * balance - 3 * cloud.symmetry(pose[1])
