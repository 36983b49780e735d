"""Write an ONNX graph one operator at a time, with dense layers in float32 or int8."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import ModelProto, TensorProto, helper, numpy_helper

from shapeseek.arrays import Floats, Integers

_FUSED_DOMAIN = "com.microsoft"
_FUSED_OPERATORS = {"DynamicQuantizeMatMul", "FastGelu", "MultiHeadAttention"}
# Without VNNI, x86 adds two uint8 × int8 products in 16 bits. Weights of 7 bits cannot overflow it.
_LARGEST_WEIGHT = 63


class Graph:
    """A graph with one input and one output. Values are referred to by name."""

    input = "input"

    def __init__(self, dtype: type[np.generic], shape: tuple[int, ...]) -> None:
        self._model = helper.make_model(
            helper.make_graph([], "tower", [], []),
            opset_imports=[helper.make_opsetid("", 18), helper.make_opsetid(_FUSED_DOMAIN, 1)],
            ir_version=9,
        )
        element = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        self._model.graph.input.append(helper.make_tensor_value_info(self.input, element, shape))

    def apply(self, operator: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        """Add an operator and return its result. Arrays among the inputs become constants."""
        return self._add_node(operator, inputs, 1, attributes)[0]

    def split(self, values: str, parts: int) -> list[str]:
        """Cut the last axis into equal parts."""
        return self._add_node("Split", (values,), parts, {"axis": -1, "num_outputs": parts})

    def reshape(self, values: str, *shape: int) -> str:
        return self.apply("Reshape", values, np.array(shape, np.int64))

    def dense(self, values: str, weight: Floats, bias: Floats) -> str:
        """A float32 layer, with `weight` (outputs, inputs)."""
        return self.apply("Add", self.apply("MatMul", values, weight.T), bias)

    def dense_int8(self, values: str, weight: Floats, bias: Floats | None = None) -> str:
        """The same in int8. The input is quantised as it arrives, with one scale for all of it."""
        integers, scales = quantise_rows(weight, _LARGEST_WEIGHT)
        absent = ""
        return self.apply(
            "DynamicQuantizeMatMul", values, integers.T, scales, absent,
            absent if bias is None else bias,
        )  # fmt: skip

    def finish(self, output: str) -> ModelProto:
        value = helper.make_tensor_value_info(output, TensorProto.FLOAT, None)
        self._model.graph.output.append(value)
        return self._model

    def _add_node(
        self,
        operator: str,
        inputs: tuple[str | NDArray[Any], ...],
        count: int,
        attributes: dict[str, Any],
    ) -> list[str]:
        nodes = self._model.graph.node
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        outputs = [f"{operator}_{len(nodes)}_{index}" for index in range(count)]
        domain = _FUSED_DOMAIN if operator in _FUSED_OPERATORS else ""
        nodes.append(helper.make_node(operator, names, outputs, domain=domain, **attributes))
        return outputs

    def _constant(self, array: NDArray[Any]) -> str:
        constants = self._model.graph.initializer
        name = f"constant_{len(constants)}"
        constants.append(numpy_helper.from_array(array, name))
        return name


def quantise_rows(matrix: Floats, largest: int) -> tuple[Integers, Floats]:
    """Return int8 (R, C) within ±`largest`, and the scale (R,) that restores each row."""
    scales = np.maximum(np.abs(matrix).max(axis=1), 1e-12) / np.float32(largest)
    return np.rint(matrix / scales[:, None]).astype(np.int8), scales
