"""What real tumours teach the sparse fit: which signatures come, how large, and with what bias."""

import json
from dataclasses import asdict, dataclass
from functools import cache
from typing import Self

import numpy as np

from sigatlas.fitting.kl import solve
from sigatlas.kernels import Bools, Floats, Ints
from sigatlas.paths import SEED_DATA
from sigatlas.signatures import SignatureSet

USUAL_SIZE = float(np.log(0.15))
USUAL_SPREAD = 1.3
"""With `USUAL_SIZE`, the logarithm of a present signature's share, where nothing more is known."""
SPLIT_IN = "Kidney"
"""COSMIC split SBS22 and SBS40 after Senkin et al. 2024, who found the later parts there."""

# Published exposures lack the signatures that were too small to find, and so spread too little.
_LEAST_SPREAD = 0.8
_PATTERNS = 24
# From so many mutations a channel, a residual is more than sampling noise.
_DEEP = 10


@dataclass(frozen=True)
class Experience:
    """Lists are in the order of `names`."""

    set_id: str
    names: list[str]
    sizes: list[float]
    """The mean logarithm of a present signature's share."""
    spreads: list[float]
    groups: list[int]
    """Signatures that come together, such as SBS2 and SBS13, have one number."""
    tumours: dict[str, int]
    present: dict[str, list[int]]
    """By organ, how many of its `tumours` have each signature."""
    patterns: list[list[float]]
    """The principal components of log(catalogue / model), each times its standard deviation."""

    @classmethod
    def learn(
        cls,
        signatures: SignatureSet,
        exposures: Floats,
        catalogues: Ints,
        organs: list[str],
        newest: SignatureSet,
    ) -> Self:
        """The patterns are of the residuals in `signatures`, and in its `newest` release."""
        present, each = exposures > 0, np.array(organs)
        rows, is_later = ancestors(newest.names, signatures.names)
        inherited = present[:, rows] & (rows >= 0) & (~is_later | (each == SPLIT_IN)[:, None])
        residuals = _residuals(signatures.profiles, present, catalogues)
        residuals += _residuals(newest.profiles, inherited, catalogues)
        sizes, spreads = _sizes(exposures)
        return cls(
            signatures.info.id,
            signatures.names,
            sizes.round(3).tolist(),
            spreads.round(3).tolist(),
            come_together(present).argmax(axis=1).tolist(),
            {organ: organs.count(organ) for organ in sorted(set(organs))},
            {organ: present[each == organ].sum(axis=0).tolist() for organ in sorted(set(organs))},
            _patterns(residuals).round(4).tolist(),
        )

    def to_json(self) -> str:
        lines = (f"{json.dumps(key)}: {json.dumps(value)}" for key, value in asdict(self).items())
        return "{\n" + ",\n".join(lines).replace("], ", "],\n") + "\n}\n"


@cache
def experience(type_id: str) -> Experience | None:
    """PCAWG's training donors', for the classes that it has exposures of."""
    path = SEED_DATA / f"priors/{type_id}.json"
    return Experience(**json.loads(path.read_bytes())) if path.exists() else None


@cache
def bias_patterns(type_id: str, channels: int) -> Floats:
    known = experience(type_id)
    return np.array(known.patterns if known else []).reshape(-1, channels)


def ancestors(names: list[str], older: list[str]) -> tuple[Ints, Bools]:
    """Each one's place in an older COSMIC, or -1, and whether it is a split's part after `a`."""
    stems = [name if name in older else name.rstrip("abcd") for name in names]
    rows = np.array([older.index(stem) if stem in older else -1 for stem in stems])
    return rows, np.array([n not in (s, f"{s}a") for n, s in zip(names, stems, strict=True)])


def come_together(present: Bools) -> Bools:
    """(signatures, signatures), from (tumours, signatures). Each goes with itself."""
    shared, each = present.T.astype(float) @ present, present.sum(axis=0)
    together = (shared > 0.7 * np.maximum.outer(each, each)) & (each < 0.8 * len(present))
    return np.asarray(together & together.T | np.eye(len(each), dtype=bool))


def _sizes(exposures: Floats) -> tuple[Floats, Floats]:
    """log exposure = the tumour's scale + the signature's size, shrunk towards the usual."""
    present = exposures > 0
    logs, tumours = np.log(np.where(present, exposures, 1)), present.sum(axis=0)
    counts = present.sum(axis=1, keepdims=True)
    sizes = np.zeros(len(tumours))
    for _ in range(50):
        scales = ((logs - sizes) * present).sum(axis=1, keepdims=True) / counts
        sizes = ((logs - scales) * present).sum(axis=0) / (tumours + 3)
        sizes -= np.average(sizes, weights=tumours)
    informative = present & (counts > 1)
    squares = (logs - scales - sizes) ** 2 * informative * counts / np.maximum(counts - 1, 1)
    variances = (squares.sum(axis=0) + 10 * USUAL_SPREAD**2) / (informative.sum(axis=0) + 10)
    return sizes + USUAL_SIZE, np.maximum(np.sqrt(variances), _LEAST_SPREAD)


def _residuals(profiles: Floats, present: Bools, catalogues: Ints) -> list[Floats]:
    residuals = []
    for counts, own in zip(catalogues, present, strict=True):
        if counts.mean() >= _DEEP:
            model = solve(profiles[own], counts[None]).exposures[0] @ profiles[own]
            residuals.append(np.log((counts + 0.5) / (model + 1e-4 * counts.mean() + 0.5)))
    return residuals


def _patterns(residuals: list[Floats]) -> Floats:
    _, lengths, directions = np.linalg.svd(residuals, full_matrices=False)
    directions *= np.sign(directions.sum(axis=1, keepdims=True))
    return np.asarray((lengths[:, None] * directions)[:_PATTERNS] / len(residuals) ** 0.5)
