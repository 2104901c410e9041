"""Makes an 8-bit ONNX graph of a BERT's published weights, which needs no PyTorch."""

import math
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper
from safetensors.numpy import load_file

_RUNTIME = "com.microsoft"
_LARGEST = 63  # with larger weights, the 16-bit sums of AVX2 could overflow


def convert_bert(weights: Path, config: dict[str, Any], target: Path) -> NDArray[Any]:
    """Write the graph, and return the table of token vectors, whose rows are its input."""
    arrays = {
        name.removeprefix("bert."): array.astype(np.float32, copy=False)
        for name, array in load_file(weights).items()
    }
    graph = _Graph(arrays, config["layer_norm_eps"])
    places = arrays["embeddings.position_embeddings.weight"]
    places = places + arrays["embeddings.token_type_embeddings.weight"][0]
    positions = graph.node("Gather", graph.constant(places), "position_ids")
    state = graph.normalized("inputs_embeds", positions, "embeddings")
    for number in range(config["num_hidden_layers"]):
        state = graph.layer(state, f"encoder.layer.{number}", config["num_attention_heads"])
    inputs = [
        helper.make_tensor_value_info("inputs_embeds", onnx.TensorProto.FLOAT, [1, None, None]),
        helper.make_tensor_value_info("position_ids", onnx.TensorProto.INT64, [1, None]),
    ]
    output = helper.make_tensor_value_info(state, onnx.TensorProto.FLOAT, None)
    whole = helper.make_graph(graph.nodes, "bert", inputs, [output], graph.constants)
    versions = [helper.make_opsetid("", 17), helper.make_opsetid(_RUNTIME, 1)]
    onnx.save(helper.make_model(whole, opset_imports=versions, ir_version=8), target)
    return np.asarray(arrays["embeddings.word_embeddings.weight"])


def table_of(graph: Path) -> NDArray[Any]:
    """Return the token vectors of an ONNX model: its largest table that is looked up."""
    model = onnx.load(graph).graph
    looked_up = {node.input[0] for node in model.node if node.op_type == "Gather"}
    tables = [tensor for tensor in model.initializer if tensor.name in looked_up]
    return np.asarray(numpy_helper.to_array(max(tables, key=lambda table: math.prod(table.dims))))


class _Graph:
    """Collects nodes. Each method returns the name of its result."""

    def __init__(self, arrays: dict[str, NDArray[Any]], epsilon: float) -> None:
        self.nodes: list[Any] = []
        self.constants: list[Any] = []
        self._arrays, self._epsilon = arrays, epsilon

    def layer(self, state: str, name: str, heads: int) -> str:
        parts = [
            self._dense(state, f"{name}.attention.self.{n}") for n in ("query", "key", "value")
        ]
        attended = self.node("MultiHeadAttention", *parts, domain=_RUNTIME, num_heads=heads)
        mixed = self._dense(attended, f"{name}.attention.output.dense")
        state = self.normalized(mixed, state, f"{name}.attention.output")
        wide = self.node("Gelu", self._dense(state, f"{name}.intermediate.dense"), domain=_RUNTIME)
        return self.normalized(self._dense(wide, f"{name}.output.dense"), state, f"{name}.output")

    def normalized(self, state: str, added: str, name: str) -> str:
        scaling = [self.constant(self._arrays[f"{name}.LayerNorm.{n}"]) for n in ("weight", "bias")]
        return self.node(
            "SkipLayerNormalization", state, added, *scaling, domain=_RUNTIME, epsilon=self._epsilon
        )

    def node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        output = f"node {len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [output], **attributes))
        return output

    def constant(self, array: NDArray[Any]) -> str:
        name = f"constant {len(self.constants)}"
        self.constants.append(numpy_helper.from_array(array, name))
        return name

    def _dense(self, state: str, name: str) -> str:
        weights = self._arrays[f"{name}.weight"].T
        scales = np.abs(weights).max(axis=0).clip(1e-12) / _LARGEST
        rounded = self.constant(np.round(weights / scales).astype(np.int8))
        inputs = rounded, self.constant(scales), "", self.constant(self._arrays[f"{name}.bias"])
        return self.node("DynamicQuantizeMatMul", state, *inputs, domain=_RUNTIME)
