"""Makes disguised copies of models, for the duplicates benchmark."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import trimesh
from scipy.spatial.transform import Rotation

_FORMATS = ("stl", "obj", "ply", "glb", "3mf", "dae")
MESHINGS = ("kept", "subdivided", "decimated")


@dataclass(frozen=True)
class Copy:
    original: Path
    name: str
    data: bytes
    meshing: str
    mirrored: bool


def halve_with_meshlab(mesh: trimesh.Trimesh) -> trimesh.Trimesh:
    """MeshLab's quadric edge collapse, with its default settings."""
    import pymeshlab

    meshes = pymeshlab.MeshSet()
    meshes.add_mesh(pymeshlab.Mesh(mesh.vertices, mesh.faces))
    meshes.meshing_decimation_quadric_edge_collapse(targetperc=0.5)
    halved = meshes.current_mesh()
    return trimesh.Trimesh(halved.vertex_matrix(), halved.face_matrix(), process=False)


def halve_with_trimesh(mesh: trimesh.Trimesh) -> trimesh.Trimesh:
    """fast-simplification, with its default settings. It deletes whole parts of open meshes."""
    return mesh.simplify_quadric_decimation(0.5)


type Decimator = Callable[[trimesh.Trimesh], trimesh.Trimesh]
DECIMATORS: dict[str, Decimator] = {"meshlab": halve_with_meshlab, "trimesh": halve_with_trimesh}


def plant(models: list[Path], *, count: int, seed: int, halve: Decimator) -> Iterator[Copy]:
    """Copy `count` of the models, each in another format and randomly turned, scaled and moved.

    Half are mirrored. A third are subdivided, and a third decimated to half their triangles.
    """
    random = np.random.default_rng(seed)
    for number, index in enumerate(random.choice(len(models), count, replace=False)):
        meshing, mirrored = MESHINGS[number % 3], number % 2 == 1
        mesh = _remeshed(trimesh.load_mesh(models[index], process=False), meshing, halve)
        turn = Rotation.from_quat(random.normal(size=4)).as_matrix() * (-1 if mirrored else 1)
        scale = 10 ** random.uniform(-2, 3)
        mesh.vertices = (mesh.vertices @ turn.T + random.normal(size=3)) * scale
        kind = random.choice(_FORMATS)
        data = mesh.export(file_type=kind)
        data = data.encode() if isinstance(data, str) else data
        yield Copy(models[index], f"copy-{number:03}.{kind}", data, meshing, mirrored)


def _remeshed(mesh: trimesh.Trimesh, meshing: str, halve: Decimator) -> trimesh.Trimesh:
    if meshing == "subdivided":
        return mesh.subdivide()
    if meshing == "decimated":
        # As a modelling tool does on import. Edge collapse tears a mesh that is not welded.
        mesh.merge_vertices()
        mesh.update_faces(mesh.unique_faces() & mesh.nondegenerate_faces())
        return halve(mesh)
    return mesh
