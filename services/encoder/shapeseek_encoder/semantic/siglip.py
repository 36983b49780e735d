"""The two towers of SigLIP base (Zhai et al. 2023) as int8 ONNX graphs, from their weights.

The arithmetic is the published model's. Constants are folded where that saves time or precision.
"""

from collections.abc import Callable

import numpy as np
from onnx import ModelProto, TensorProto

from shapeseek.arrays import Floats
from shapeseek_encoder.semantic.onnx_graph import Graph, quantise_rows
from shapeseek_encoder.semantic.sizes import PICTURE_SIZE, TEXT_TOKENS, WIDTH

type Weights = Callable[[str], Floats]
"""Reads one tensor by its name in the checkpoint."""

_LAYERS = 12
_HEADS = 12
_PATCH = 16
_EPSILON = 1e-6


def image_tower(weights: Weights) -> ModelProto:
    """uint8 RGB (224, 224, 3) to a vector (1, 768)."""
    weights = _under(weights, "vision_model")
    graph = Graph(np.uint8, (PICTURE_SIZE, PICTURE_SIZE, 3))
    tokens = _embed_patches(graph, _under(weights, "embeddings"))
    tokens = _normalise(graph, _transform(graph, tokens, weights), weights, "post_layernorm")
    return graph.finish(_pool(graph, tokens, _under(weights, "head")))


def text_tower(weights: Weights) -> ModelProto:
    """Token ids (1, 64) to a vector (1, 768), which is read off the last position."""
    weights = _under(weights, "text_model")
    graph = Graph(np.int64, (1, TEXT_TOKENS))
    tokens = _embed_words(graph, _under(weights, "embeddings"))
    last = _transform(graph, tokens, weights, only=TEXT_TOKENS - 1)
    last = _normalise(graph, last, weights, "final_layer_norm")
    return graph.finish(graph.dense(last, *_layer(weights, "head")))


def _embed_patches(graph: Graph, weights: Weights) -> str:
    across = PICTURE_SIZE // _PATCH
    grid = graph.reshape(graph.input, across, _PATCH, across, _PATCH * 3)
    patches = graph.reshape(graph.apply("Transpose", grid, perm=(0, 2, 1, 3)), 1, across**2, -1)
    kernel, bias = _layer(weights, "patch_embedding")
    kernel = kernel.transpose(0, 2, 3, 1).reshape(WIDTH, -1)
    # The model expects pixel / 127.5 − 1.
    bias = bias - kernel.sum(axis=1) + weights("position_embedding.weight")
    return graph.dense(graph.apply("Cast", patches, to=TensorProto.FLOAT), kernel / 127.5, bias)


def _embed_words(graph: Graph, weights: Weights) -> str:
    table, scales = quantise_rows(weights("token_embedding.weight"), 127)
    rows = graph.apply("Cast", graph.apply("Gather", table, graph.input), to=TensorProto.FLOAT)
    words = graph.apply("Mul", rows, graph.apply("Gather", scales[:, None], graph.input))
    return graph.apply("Add", words, weights("position_embedding.weight"))


def _transform(graph: Graph, tokens: str, weights: Weights, only: int | None = None) -> str:
    """Give (1, T, 768) or, sparing the last layer the rest, (1, 768) for `only` one position."""
    for index in range(_LAYERS):
        block = _under(weights, f"encoder.layers.{index}")
        mixed = _attend(graph, tokens, block)
        if index == _LAYERS - 1 and only is not None:
            tokens, mixed = (
                graph.apply("Gather", each, np.array(only, np.int64), axis=1)
                for each in (tokens, mixed)
            )
        update = graph.dense_int8(mixed, *_layer(block, "self_attn.out_proj"))
        tokens = graph.apply("Add", tokens, update)
        tokens = graph.apply("Add", tokens, _feed_forward(graph, tokens, block))
    return tokens


def _attend(graph: Graph, tokens: str, block: Weights) -> str:
    layers = [_layer(block, f"self_attn.{part}_proj") for part in "qkv"]
    weight, bias = (np.concatenate(parts) for parts in zip(*layers, strict=True))
    projected = _normalised_dense(graph, tokens, _layer(block, "layer_norm1"), (weight, bias))
    return graph.apply("MultiHeadAttention", *graph.split(projected, 3), num_heads=_HEADS)


def _feed_forward(graph: Graph, tokens: str, block: Weights) -> str:
    norm, first = _layer(block, "layer_norm2"), _layer(block, "mlp.fc1")
    hidden = graph.apply("FastGelu", _normalised_dense(graph, tokens, norm, first))
    # A few tokens are far larger than the rest here, so each gets a scale of its own.
    peaks = graph.apply("ReduceMax", hidden, np.array([-1], np.int64))
    scales = graph.apply("Max", peaks, np.array(0.5, np.float32))
    weight, bias = _layer(block, "mlp.fc2")
    scaled = graph.dense_int8(graph.apply("Div", hidden, scales), weight)
    return graph.apply("Add", graph.apply("Mul", scaled, scales), bias)


def _normalised_dense(
    graph: Graph, tokens: str, norm: tuple[Floats, Floats], layer: tuple[Floats, Floats]
) -> str:
    """Layer norm, then an int8 layer, with each channel's range shared out between the two.

    This is SmoothQuant (Xiao et al. 2023, equation 4) with the norm's gain standing in for
    measured activations, so that it needs no calibration data.
    """
    (gain, shift), (weight, bias) = norm, layer
    balance = np.sqrt((np.abs(gain) + 1e-3) / np.sqrt(np.mean(weight**2, axis=0)))
    normalised = graph.apply("LayerNormalization", tokens, gain / balance, epsilon=_EPSILON)
    return graph.dense_int8(normalised, weight * balance, bias + weight @ shift)


def _pool(graph: Graph, tokens: str, head: Weights) -> str:
    pooled = _attend_to_probe(graph, tokens, head)
    pooled = graph.dense(pooled, *_layer(head, "attention.out_proj"))
    hidden = graph.dense(_normalise(graph, pooled, head, "layernorm"), *_layer(head, "mlp.fc1"))
    update = graph.dense(graph.apply("FastGelu", hidden), *_layer(head, "mlp.fc2"))
    return graph.apply("Add", pooled, update)


def _attend_to_probe(graph: Graph, tokens: str, head: Weights) -> str:
    """The one query is constant: it folds into the keys, and values are projected after mixing."""
    to_query, to_key, to_value = head("attention.in_proj_weight").reshape(3, _HEADS, -1, WIDTH)
    query_bias, _, value_bias = head("attention.in_proj_bias").reshape(3, _HEADS, -1)
    query = to_query @ head("probe").ravel() + query_bias
    to_score = np.einsum("hd,hdw->wh", query, to_key) / (WIDTH // _HEADS) ** 0.5
    scores = graph.apply("Transpose", graph.apply("MatMul", tokens, to_score), perm=(0, 2, 1))
    mixed = graph.apply("MatMul", graph.apply("Softmax", scores), tokens)
    values = graph.apply("MatMul", graph.reshape(mixed, _HEADS, 1, WIDTH), to_value.swapaxes(1, 2))
    return graph.apply("Add", graph.reshape(values, 1, WIDTH), value_bias.ravel())


def _normalise(graph: Graph, values: str, weights: Weights, name: str) -> str:
    return graph.apply("LayerNormalization", values, *_layer(weights, name), epsilon=_EPSILON)


def _layer(weights: Weights, name: str) -> tuple[Floats, Floats]:
    return weights(f"{name}.weight"), weights(f"{name}.bias")


def _under(weights: Weights, prefix: str) -> Weights:
    return lambda name: weights(f"{prefix}.{name}")
