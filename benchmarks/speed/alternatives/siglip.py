"""SigLIP's towers in int8, beside the same graphs in float32, both on onnxruntime."""

from pathlib import Path
from unittest.mock import patch

import numpy as np
from PIL import Image
from safetensors import safe_open

from benchmarks.speed.bench import Bench
from benchmarks.speed.measuring import heading, milliseconds, ratio, row
from shapeseek.arrays import Floats
from shapeseek.checkpoint import CHECKPOINT, IMAGE_GRAPH, TEXT_GRAPH, TOKENISER, fetch_checkpoint
from shapeseek.machine import usable_cores
from shapeseek.parameters.semantic import FULL
from shapeseek_encoder.semantic import siglip
from shapeseek_encoder.semantic.onnx_graph import Graph
from shapeseek_encoder.semantic.sizes import PICTURE_SIZE
from shapeseek_encoder.semantic.towers import ImageTower, TextTower
from shapeseek_encoder.semantic.weights import ensure_weights


class _FloatGraph(Graph):
    def dense_int8(self, values: str, weight: Floats, bias: Floats | None = None) -> str:
        if bias is None:
            return self.apply("MatMul", values, weight.T)
        return self.dense(values, weight, bias)


def run(bench: Bench) -> None:
    heading("SigLIP: median ms", "Input", "Cores", "Shapeseek's int8", "float32", "Ratio", "Cosine")
    photos = [Image.open(query.photo).convert("RGB") for query in bench.queries("photo", 5)]
    inputs = {
        ImageTower: ("Picture", [np.array(each.resize((PICTURE_SIZE,) * 2)) for each in photos]),
        TextTower: ("Text", [query.text for query in bench.queries("text", 5)]),
    }
    with bench.scratch() as floats:
        _write_float_towers(floats)
        for kind, (title, items) in inputs.items():
            for cores in sorted({1, usable_cores()}):
                towers = [kind(folder, threads=cores) for folder in (ensure_weights(FULL), floats)]
                cosine = np.vecdot(*(tower.embed(items[:2]) for tower in towers)).mean()
                singly = [[item] for item in items]
                ours, theirs = (np.median(milliseconds(each.embed, singly)) for each in towers)
                row(title, cores, ours, theirs, ratio(theirs, ours), f"{cosine:.3f}")


def _write_float_towers(folder: Path) -> None:
    source = fetch_checkpoint(FULL)
    (folder / TOKENISER).write_bytes((source / TOKENISER).read_bytes())
    with (
        safe_open(source / CHECKPOINT, "numpy") as checkpoint,
        patch.object(siglip, "Graph", _FloatGraph),
    ):
        for name, build in ((IMAGE_GRAPH, siglip.image_tower), (TEXT_GRAPH, siglip.text_tower)):
            (folder / name).write_bytes(build(checkpoint.get_tensor).SerializeToString())
