import numpy as np
import onnxruntime

from shapeseek_encoder.semantic.onnx_graph import Graph


def run(graph, output, values):
    session = onnxruntime.InferenceSession(graph.finish(output).SerializeToString())
    return session.run(None, {graph.input: values})[0]


def test_an_int8_layer_follows_numpy_in_rows_of_any_scale():
    random = np.random.default_rng(0)
    scales = np.geomspace(1e-3, 1e3, 16, dtype=np.float32)
    values = random.standard_normal((5, 64), np.float32)
    weight = random.standard_normal((16, 64), np.float32) * scales[:, None]
    graph = Graph(np.float32, values.shape)
    found = run(graph, graph.dense_int8(graph.input, weight, scales), values)
    np.testing.assert_allclose(found / scales, values @ weight.T / scales + 1, atol=0.4)


def test_no_pair_of_int8_products_can_overflow_16_bits():
    """That is how AVX2 adds them, and a CPU with VNNI would never show the fault."""
    graph = Graph(np.float32, (1, 64))
    output = graph.dense_int8(graph.input, np.ones((4, 64), np.float32))
    np.testing.assert_allclose(run(graph, output, np.ones((1, 64), np.float32)), 64, rtol=1e-5)
    weights = np.frombuffer(graph.finish(output).graph.initializer[0].raw_data, np.int8)
    assert 2 * 255 * int(weights.max()) < 2**15
