"""Look at a mesh from a few telling sides, whichever way its file has it lying.

SigLIP knows a thing far better upright than on its side, and its vectors show which it is seeing:
one direction, fitted on generated shapes, says how upright any picture looks.
"""

from dataclasses import dataclass

import numpy as np

from shapeseek.arrays import Floats
from shapeseek.parameters.semantic import SemanticParameters
from shapeseek_encoder.pose import likely_poses
from shapeseek_encoder.rendering.cameras import camera
from shapeseek_encoder.semantic.pictures import view_picture
from shapeseek_encoder.semantic.towers import ImageTower
from shapeseek_encoder.subjects import Mesh


@dataclass(frozen=True)
class PosedViews:
    """The views of one mesh.

    Attributes:
        embeddings: (V, 768), as the tower gives them.
        weights: (V,), higher for views that look upright: people draw and photograph those.
        cameras: (V, 3, 3) in the mesh's frame.
        pose: (3, 3), which stands the mesh up with its best side to the first of the views.
    """

    embeddings: Floats
    weights: Floats
    cameras: Floats
    pose: Floats


def posed_views(
    mesh: Mesh, tower: ImageTower, uprightness: Floats, parameters: SemanticParameters
) -> PosedViews:
    """Stand a prepared mesh up and embed its views."""
    pose, first = _find_pose(mesh, tower, uprightness, parameters)
    cameras = np.array([camera(*angles) for angles in parameters.views]) @ pose
    others = tower.embed(view_picture(mesh, each) for each in cameras[1:])
    embeddings = np.vstack([first, others])
    weights = np.exp(parameters.view_sharpness * embeddings @ uprightness)
    azimuth, _ = parameters.views[weights.argmax()]
    quarter_turns = round((azimuth - parameters.views[0][0]) / 90)
    return PosedViews(embeddings, weights, cameras, np.rint(camera(90 * quarter_turns, 0)) @ pose)


def _find_pose(
    mesh: Mesh, tower: ImageTower, uprightness: Floats, parameters: SemanticParameters
) -> tuple[Floats, Floats]:
    """Try the likeliest poses in turn. Return the best (3, 3) and the embedding of its view."""
    poses, merits = likely_poses(mesh)
    judge = camera(*parameters.views[0])
    tried = []
    for pose in poses[: parameters.poses]:
        tried.append(tower.embed([view_picture(mesh, judge @ pose)])[0])
        if tried[-1] @ uprightness > parameters.upright_enough:
            break
    scores = np.array(tried) @ uprightness + parameters.geometry_weight * merits[: len(tried)]
    return poses[scores.argmax()], tried[scores.argmax()]
