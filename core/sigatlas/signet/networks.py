"""Trained networks: ONNX files that carry their own signatures and calibration."""

import hashlib
import json
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, Literal

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from sigatlas import limits
from sigatlas.errors import InputError
from sigatlas.files import InputFile
from sigatlas.paths import SEED_DATA
from sigatlas.reading.streams import check_size
from sigatlas.reference.bundled import find_organ
from sigatlas.signatures import SignatureSet

Role = Literal["refitter", "generator"]

METADATA_KEY = "sigatlas"
FORMAT = 1

# Batches are padded to whole vector registers, so that a row's arithmetic is the same in any.
_LANES = 16
_BATCH = 256


@dataclass(frozen=True)
class Network:
    name: str
    sha256: str
    session: Any
    facts: dict[str, Any]
    """What training wrote beside the graph."""

    @cached_property
    def signatures(self) -> SignatureSet:
        return SignatureSet.from_json(self.facts["signatures"])

    @property
    def organs(self) -> list[str]:
        """Those that it was trained on."""
        return list(self.facts["organs"])

    def organ_code(self, organ: str | None) -> int:
        """0 is no organ, or one that it was not trained on."""
        name = organ and find_organ(organ).name
        return self.organs.index(name) + 1 if name in self.organs else 0

    def run(self, **inputs: NDArray[Any]) -> list[NDArray[np.float32]]:
        """Inputs and outputs have a row for each sample. It frees the GIL."""
        n, parts = len(next(iter(inputs.values()))), []
        for start in range(0, max(n, 1), _BATCH):
            size = min(n - start, _BATCH)
            padded = {}
            for name, values in inputs.items():
                shape = (max(-(-size // _LANES), 1) * _LANES, *values.shape[1:])
                padded[name] = np.ones(shape, np.int64 if values.ndim == 1 else np.float32)
                padded[name][size:] = values.ndim > 1
                padded[name][:size] = values[start : start + size]
            parts.append([output[:size] for output in self.session.run(None, padded)])
        return [np.concatenate(outputs) for outputs in zip(*parts, strict=True)]


def load_network(role: Role, file: InputFile | None = None) -> Network:
    """The bundled network, or a file that `sigatlas signet train` wrote."""
    if file is None:
        return _bundled(role)
    check_size(file, file.size, limits.NETWORK_BYTES)
    with file.open() as stream:
        content = stream.read()
    onnxruntime.disable_telemetry_events()
    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = 1  # The cores are shared out by sample.
    settings.log_severity_level = 3
    remedy = f"Give the {role}.onnx that `sigatlas signet train` wrote"
    try:
        session = onnxruntime.InferenceSession(content, settings, ["CPUExecutionProvider"])
    except Exception as error:  # Its errors have no base class of their own.
        raise InputError(file.name, f"this is not a whole ONNX network. {remedy}") from error
    facts = json.loads(session.get_modelmeta().custom_metadata_map.get(METADATA_KEY, "{}"))
    if facts.get("role") != role:
        raise InputError(file.name, f"this network is not a SigNet {role}. {remedy}")
    if facts["format"] != FORMAT:
        raise InputError(file.name, "a later version of SigAtlas wrote it. Upgrade, or retrain")
    return Network(file.name, hashlib.sha256(content).hexdigest(), session, facts)


@cache
def _bundled(role: Role) -> Network:
    return load_network(role, InputFile.at(SEED_DATA / f"signet/{role}.onnx"))
