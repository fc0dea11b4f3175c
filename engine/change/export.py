"""Writes a trained U-Net as an ONNX graph that takes maps of any size."""

from __future__ import annotations

import numpy as np
import onnx
import torch
from onnx import TensorProto, helper, numpy_helper
from torch import nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

from ..errors import ModelError
from ..learning.card import Card
from ..learning.model import Model
from .inputs import CHANNELS
from .networks import OUTPUTS, UNet
from .siamese import INPUT_NAME, OUTPUT_NAME

_OPSET, _IR_VERSION = 13, 7


def to_model(network: UNet, card: Card, probe: np.ndarray) -> Model:
    """The network with its card, checked against PyTorch on the input `probe`."""
    network = network.cpu().eval()
    model = Model.of(_graph(network), card)
    with torch.no_grad():
        expected = network(torch.from_numpy(probe)).numpy()
    if not np.allclose(model.run({INPUT_NAME: probe})[OUTPUT_NAME], expected, rtol=1e-3, atol=1e-3):
        raise ModelError("The saved network would not give the trained one's results. Update onnxruntime and retry.")
    return model


def _graph(network: UNet) -> onnx.ModelProto:
    """Built node by node: PyTorch's own exporter needs other packages, and different ones in each release."""
    nodes: list[onnx.NodeProto] = []
    weights: list[TensorProto] = []

    def node(kind: str, *inputs: str | np.ndarray, **attributes: object) -> str:
        names = []
        for one in inputs:
            if isinstance(one, np.ndarray):
                weights.append(numpy_helper.from_array(one, f"weight{len(weights)}"))
            names.append(one if isinstance(one, str) else weights[-1].name)
        nodes.append(helper.make_node(kind, names, [f"step{len(nodes)}"], **attributes))
        return str(nodes[-1].output[0])

    def convolved(maps: str, convolution: nn.Conv2d) -> str:
        numbers = (one.detach().contiguous().numpy() for one in (convolution.weight, convolution.bias))
        return node("Conv", maps, *numbers, pads=list(convolution.padding) * 2)

    def layer(maps: str, steps: nn.Sequential) -> str:
        return node("Relu", convolved(maps, fuse_conv_bn_eval(steps[0], steps[1])))

    levels = [layer(INPUT_NAME, network.encoder[0])]
    for steps in network.encoder[1:]:
        levels.append(layer(node("AveragePool", levels[-1], kernel_shape=[2, 2], strides=[2, 2]), steps))
    maps = levels.pop()
    for steps in network.decoder:
        doubled = node(
            "Resize",
            maps,
            "",
            np.array([1, 1, 2, 2], np.float32),
            coordinate_transformation_mode="asymmetric",
            nearest_mode="floor",
        )
        maps = layer(node("Concat", doubled, levels.pop(), axis=1), steps)
    valid = node("Gather", INPUT_NAME, np.array([CHANNELS - 1], np.int64), axis=1)
    node("Mul", node("Relu", convolved(maps, network.head)), valid)
    nodes[-1].output[0] = OUTPUT_NAME
    ends = [
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, ["days", channels, "rows", "columns"])]
        for name, channels in ((INPUT_NAME, CHANNELS), (OUTPUT_NAME, OUTPUTS))
    ]
    graph = helper.make_graph(nodes, "siamese_unet", *ends, weights)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", _OPSET)], ir_version=_IR_VERSION)
