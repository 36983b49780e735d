"""The face and depth at each pixel of each view, beside OpenGL on Mesa's llvmpipe and Embree.

Lines and shading both start from these. The others are handed each view's framing for nothing.
"""

import os
from collections.abc import Callable
from dataclasses import dataclass

import moderngl
import numpy as np
from embreex.mesh_construction import TriangleMesh
from embreex.rtcore_scene import EmbreeScene

from benchmarks.speed.alternatives.inputs import prepared_meshes
from benchmarks.speed.bench import Bench
from benchmarks.speed.measuring import core_milliseconds, heading, ratio, row
from shapeseek.arrays import Floats, Integers
from shapeseek.parameters.contour import CLASSIC
from shapeseek_encoder.contour.views import view_cameras
from shapeseek_encoder.rendering.raster import BACKGROUND, FRAME_FILL, project, rasterise
from shapeseek_encoder.subjects import Mesh

_SIZES = {128: 32, 448: 4}  # of line drawings and of SigLIP's samples, with how many views
_LEAST_AGREEMENT = 0.95

_VERTEX_SHADER = """#version 330
uniform mat3 turn;
uniform vec3 shift;
in vec3 position;
void main() { gl_Position = vec4((turn * position + shift) * vec3(1, -1, -0.01), 1); }
"""
_FRAGMENT_SHADER = """#version 330
out vec2 seen;
void main() { seen = vec2(gl_PrimitiveID, gl_FragCoord.z); }
"""


@dataclass(frozen=True)
class Job:
    """A mesh's views. `turn @ point + shift` is from −1 to 1 across the frame."""

    mesh: Mesh
    size: int
    cameras: Floats
    turns: Floats
    shifts: Floats


type Renderer = Callable[[Job], Integers]


def run(bench: Bench) -> None:
    renderers = {"Shapeseek": _shapeseek, "llvmpipe": _Llvmpipe(), "Embree": _embree}
    heading("Rendering: core ms a view", "Pixels", "Mean triangles", *renderers, "Ratio")
    meshes = prepared_meshes(bench, 24)
    for size, views in _SIZES.items():
        cameras = view_cameras(CLASSIC)
        jobs = [_framed(mesh, cameras[:: len(cameras) // views][:views], size) for mesh in meshes]
        for render in renderers.values():
            _check_same_outlines(render, jobs[len(jobs) // 2])
        ours, *theirs = (core_milliseconds(each, jobs) / views for each in renderers.values())
        triangles = round(np.mean([len(mesh.faces) for mesh in meshes]))
        row(size, triangles, ours, *theirs, ratio(min(theirs), ours))


def _framed(mesh: Mesh, cameras: Floats, size: int) -> Job:
    points = cameras @ mesh.vertices.T
    low, high = points.min(axis=2), points.max(axis=2)
    scales = 2 * FRAME_FILL / (high - low)[:, :2].max(axis=1, keepdims=True)
    return Job(mesh, size, cameras, cameras * scales[..., None], -scales * (low + high) / 2)


def _check_same_outlines(render: Renderer, job: Job) -> None:
    agreement = np.mean((render(job) == BACKGROUND) == (_shapeseek(job) == BACKGROUND))
    assert agreement > _LEAST_AGREEMENT, f"{render} draws something else"


def _shapeseek(job: Job) -> Integers:
    mesh, size = job.mesh, job.size
    return np.array(
        [rasterise(project(mesh, camera, size), mesh.faces, size)[0] for camera in job.cameras]
    )


class _Llvmpipe:
    """All the views of a mesh go to one tall picture, which is read back once."""

    def __init__(self) -> None:
        os.environ["LP_NUM_THREADS"] = "0"  # its threads cost CPU time
        self._context = moderngl.create_standalone_context(backend="egl")
        assert "llvmpipe" in self._context.info["GL_RENDERER"], "set LIBGL_ALWAYS_SOFTWARE=1"
        self._context.gc_mode = "auto"
        self._context.enable(moderngl.DEPTH_TEST)
        self._program = self._context.program(_VERTEX_SHADER, _FRAGMENT_SHADER)
        self._targets: dict[tuple[int, int], moderngl.Framebuffer] = {}

    def __call__(self, job: Job) -> Integers:
        context, size = self._context, job.size
        shape = (size, size * len(job.cameras))
        if shape not in self._targets:
            self._targets[shape] = context.simple_framebuffer(shape, components=2, dtype="f4")
        target = self._targets[shape]
        target.use()
        target.clear(BACKGROUND, viewport=shape)
        vertices, faces = context.buffer(job.mesh.vertices), context.buffer(job.mesh.faces)
        drawing = context.vertex_array(self._program, vertices, "position", index_buffer=faces)
        for number, (turn, shift) in enumerate(zip(job.turns, job.shifts, strict=True)):
            target.viewport = (0, number * size, size, size)
            self._program["turn"].write(turn.T.tobytes())
            self._program["shift"].write(shift.tobytes())
            drawing.render()
        pixels = target.read(viewport=shape, components=2, dtype="f4")
        return np.frombuffer(pixels, np.float32).reshape(-1, size, size, 2)[..., 0]


def _embree(job: Job) -> Integers:
    scene = EmbreeScene()
    TriangleMesh(scene, job.mesh.vertices, job.mesh.faces)
    along = ((2 * np.arange(job.size) + 1) / job.size - 1).astype(np.float32)
    x, y = np.meshgrid(along, -along)
    frame = np.column_stack([x.ravel(), y.ravel(), np.full(x.size, 100, np.float32)])
    seen = [
        scene.run((frame - shift) @ np.linalg.inv(turn).T, np.tile(-camera[2], (len(frame), 1)))
        for camera, turn, shift in zip(job.cameras, job.turns, job.shifts, strict=True)
    ]
    return np.reshape(seen, (-1, job.size, job.size))
