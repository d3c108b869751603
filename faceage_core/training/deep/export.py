"""Between PyTorch nets and the ONNX graphs that run without it."""

import io
import warnings
from collections.abc import Mapping, Sequence

import numpy as np
import onnx
import torch
from onnx import external_data_helper, numpy_helper
from torch import nn

from faceage_core.nets.graph import Net
from faceage_core.training.deep.layers import folded

Side = int | tuple[int, int]  # of a square picture, or a height and a width

_LARGE = 4096  # values; smaller tensors, such as the first layers', keep all their bits


def to_onnx(
    net: nn.Module, side: Side, outputs: Sequence[str], free: Mapping[int, str], channels: int = 3
) -> bytes:
    """Export a net that takes (1, channels, side, side), where the `free` axes of that may vary."""
    file = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):  # it is deprecated, but keeps the tensors' names
        torch.onnx.export(
            folded(net).to(memory_format=torch.contiguous_format),
            (torch.zeros(1, channels, *np.broadcast_to(side, 2).tolist()),),
            file,  # type: ignore[arg-type]
            input_names=["input"],
            output_names=list(outputs),
            dynamic_axes={"input": dict(free)},
            opset_version=17,
            dynamo=False,
        )
    return file.getvalue()


def to_net(net: nn.Module, side: Side, outputs: Sequence[str], channels: int = 3) -> Net:
    """Export a net for batches, with its large tensors beside the graph in 16 bits."""
    return compact_net(to_onnx(net, side, outputs, {0: "faces"}, channels))


def compact_net(graph: bytes) -> Net:
    """Return the graph's net, with its large float tensors beside it in 16 bits."""
    model, weights = onnx.load_from_string(graph), {}
    for tensor in model.graph.initializer:
        if np.prod(tensor.dims) >= _LARGE and tensor.data_type == onnx.TensorProto.FLOAT:
            weights[tensor.name] = numpy_helper.to_array(tensor).astype(np.float16)
            external_data_helper.set_external_data(tensor, "weights")
            tensor.ClearField("raw_data")
    return Net(model.SerializeToString(), weights)


def from_net(module: nn.Module, net: Net) -> nn.Module:
    """Return a folded copy of the module with the weights of its export."""
    graph = onnx.load_from_string(net.graph).graph
    weights = {
        tensor.name: net.weights[tensor.name]
        if tensor.external_data
        else numpy_helper.to_array(tensor)
        for tensor in graph.initializer
    }
    module = folded(module)
    state = module.state_dict()
    for node in graph.node:
        if node.op_type == "QLinearConv":
            _, input_step, _, kernel, steps, _, _, _, bias = node.input
            kernel_name, bias_name = (name.removesuffix("_quantized") for name in (kernel, bias))
            channels = state[kernel_name].shape[1]  # the first has a spare one
            weights[kernel_name] = weights[kernel][:, :channels] * weights[steps].reshape(
                -1, 1, 1, 1
            )
            weights[bias_name] = weights[bias] * weights[steps] * weights[input_step]
    module.load_state_dict({name: torch.tensor(weights[name]) for name in state})
    return module
