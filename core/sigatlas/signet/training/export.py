"""Write a trained network as an ONNX file that holds all it needs."""

import io
import json
import logging
import warnings
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from sigatlas.files import InputFile
from sigatlas.signet.networks import FORMAT, METADATA_KEY, Role, load_network


def to_onnx(
    network: nn.Module, role: Role, inputs: dict[str, Tensor], facts: dict[str, Any]
) -> bytes:
    """`inputs` are examples, with samples in their first axis. The file must agree on them."""
    samples = torch.export.Dim("samples")
    # The exporter remarks on its own deprecations, and on packages that these networks do not use.
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            network,
            tuple(inputs.values()),
            input_names=list(inputs),
            dynamic_shapes=[{0: samples}] * len(inputs),
            verbose=False,
        )
    assert program is not None
    model = program.model_proto
    graph = model.graph
    # These hold stack traces, with the paths of the machine that trained it.
    parts: list[Any] = [model, graph, *graph.node, *graph.input, *graph.output, *graph.value_info]
    for part in parts:
        del part.metadata_props[:]
    facts = {"role": role, "format": FORMAT, **facts}
    model.metadata_props.add(key=METADATA_KEY, value=json.dumps(facts))
    content = bytes(model.SerializeToString())

    file = InputFile(f"{role}.onnx", len(content), lambda: io.BytesIO(content))
    served = load_network(role, file).run(**{name: each.numpy() for name, each in inputs.items()})
    with torch.no_grad():
        for ours, theirs in zip(network(*inputs.values()), served, strict=True):
            if not np.allclose(ours.numpy(), theirs, atol=0.02):
                raise ArithmeticError(f"the exported {role} differs from the trained one")
    return content
