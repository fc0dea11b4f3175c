"""Writes a trained U-Net as an ONNX graph that takes maps of any size."""

from __future__ import annotations

import copy
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

from ..errors import ModelError
from ..learning.building import Builder
from ..learning.card import Card
from ..learning.graph import FLOAT, Graph, schema
from ..learning.model import Model
from .inputs import CHANNELS
from .networks import OUTPUTS, UNet
from .siamese import INPUT_NAME, OUTPUT_NAME


def to_model(network: UNet, card: Card, probe: np.ndarray) -> Model:
    """The network with its card, checked against PyTorch on the input `probe`."""
    # A copy, since the network may go on to learn on a GPU. Before 2.4, PyTorch cannot copy a generator.
    shared = network.dropout.generator
    network = copy.deepcopy(network, {id(shared): shared}).cpu().eval()
    model = Model.of(_graph(network), card)
    with torch.no_grad():
        expected = network(torch.from_numpy(probe)).numpy()
    if not np.allclose(model.run({INPUT_NAME: probe})[OUTPUT_NAME], expected, rtol=1e-3, atol=1e-3):
        raise ModelError("The saved network would not give the trained one's results. Update onnxruntime and retry.")
    return model


def _graph(network: UNet) -> Graph:
    """Built node by node: PyTorch's own exporter needs other packages, and different ones in each release."""
    build = Builder()
    node = build.add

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
            coordinate_transformation_mode=b"asymmetric",
            nearest_mode=b"floor",
        )
        maps = layer(node("Concat", doubled, levels.pop(), axis=1), steps)
    valid = node("Gather", INPUT_NAME, np.array([CHANNELS - 1], np.int64), axis=1)
    node("Mul", node("Relu", convolved(maps, network.head)), valid, output=OUTPUT_NAME)
    graph = build.graph(CHANNELS, [_maps(OUTPUT_NAME, OUTPUTS)])
    graph.graph.input[0].CopyFrom(_maps(INPUT_NAME, CHANNELS))
    return graph


def _maps(name: str, channels: int) -> Any:
    sides = [{"dim_param": "days"}, {"dim_value": channels}, {"dim_param": "rows"}, {"dim_param": "columns"}]
    return schema().ValueInfoProto(name=name, type={"tensor_type": {"elem_type": FLOAT, "shape": {"dim": sides}}})
