"""The meshes that both sides of a comparison start from."""

from benchmarks.speed.bench import Bench
from shapeseek.sources import load_mesh
from shapeseek_encoder.geometry import prepare
from shapeseek_encoder.inputs import read_whole
from shapeseek_encoder.subjects import Mesh


def prepared_meshes(bench: Bench, usual: int) -> list[Mesh]:
    return [prepare(read_whole(load_mesh(path)[0])) for path in bench.some_models(usual)]
