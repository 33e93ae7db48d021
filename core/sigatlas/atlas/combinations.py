"""A signature as a mix of a few others: the Signal paper's network and conversion matrix."""

from collections.abc import Iterator
from functools import cache
from itertools import combinations
from math import comb
from typing import NamedTuple

import numpy as np
import polars as pl

from sigatlas.errors import OptionError
from sigatlas.files import Progress, no_progress
from sigatlas.fitting.kl import solve_subsets
from sigatlas.kernels import Floats, Ints
from sigatlas.signatures import SignatureSet

# Degasperi et al. 2020, Methods.
LEAST_COSINE = 0.89
LEAST_GAIN = 0.02

MOST_FITS = 200_000_000
_ALTERNATIVES = 3


class Mix(NamedTuple):
    rows: list[int]
    shares: list[float]
    """From the largest."""
    cosine: float


@cache
def _subsets(count: int, size: int) -> Ints:
    return np.fromiter(combinations(range(count), size), np.dtype((np.int16, (size,))))


def best_mixes(target: Floats, parts: Floats, size: int, most: int = 1) -> list[Mix]:
    """The KL fits of each `size` of `parts`, by cosine. One that leaves a part out is dropped."""
    subsets = _subsets(len(parts), size)
    exposures, cosines = solve_subsets(parts, target, subsets)
    usable = np.flatnonzero((exposures > 1e-6).all(axis=1))
    found = []
    for at in usable[np.argsort(-cosines[usable], kind="stable")[:most]]:
        order = np.argsort(-exposures[at], kind="stable")
        shares = exposures[at, order] / exposures[at].sum()
        found.append(Mix(subsets[at, order].tolist(), shares.tolist(), float(cosines[at])))
    return found


def _targets(
    signatures: SignatureSet, fits: int, progress: Progress
) -> Iterator[tuple[int, Floats]]:
    if fits * len(signatures.members) > MOST_FITS:
        raise OptionError(f"that needs over {MOST_FITS:,} fits, the limit. Give fewer signatures")
    for row, profile in enumerate(signatures.profiles):
        progress(row / len(signatures.members), "Fitting combinations")
        yield row, profile


def network(signatures: SignatureSet, *, progress: Progress = no_progress) -> pl.DataFrame:
    """An edge from each signature that helps to rebuild one of another organ (Figs 2k and 3).

    Its `weight` is its share of that fit. The best pair of an organ's signatures is taken when no
    single one will do, or when it is clearly better.
    """
    organs = {each.organ: signatures.of_organ(each.organ or "") for each in signatures.members}
    if None in organs or len(organs) < 2:
        raise OptionError(
            "a network needs signatures of two organs or more. Name them as Breast_A, or give a "
            "file for each organ"
        )
    edges, fits = [], sum(comb(len(each.members) + 1, 2) for each in organs.values())
    for row, target in _targets(signatures, fits, progress):
        member = signatures.members[row]
        for organ, parts in organs.items():
            mixes = [] if organ == member.organ else [
                mix for size in (1, 2) for mix in best_mixes(target, parts.profiles, size)
            ]  # fmt: skip
            if valid := [mix for mix in mixes if mix.cosine >= LEAST_COSINE]:
                mix = valid[-1] if valid[-1].cosine - valid[0].cosine >= LEAST_GAIN else valid[0]
                edges += [
                    (parts.members[at].name, member.name, organ, share, mix.cosine)
                    for at, share in zip(mix.rows, mix.shares, strict=True)
                ]
    schema = dict.fromkeys(("source", "target", "source_organ"), pl.String)
    return pl.DataFrame(edges, {**schema, "weight": pl.Float64, "cosine": pl.Float64}, orient="row")


def alternatives(
    signatures: SignatureSet, reference: SignatureSet, *, progress: Progress = no_progress
) -> pl.DataFrame:
    """Each signature's best three mixes of one, two and three references, with a row for each part.

    The paper chose among these by eye. `chosen` marks the smallest that no larger one beats by
    the network's margin.
    """
    if signatures.type is not reference.type:
        raise OptionError(f"{signatures.type} signatures cannot convert to {reference.type} ones")
    rows, names = [], reference.names
    for row, target in _targets(signatures, comb(len(names), 3), progress):
        ranked = [best_mixes(target, reference.profiles, size, _ALTERNATIVES) for size in (1, 2, 3)]
        tops = [each[0] for each in ranked if each]
        enough = max((mix.cosine for mix in tops), default=0) - LEAST_GAIN
        chosen = next((mix for mix in tops if mix.cosine > enough), None)
        rows += [
            (
                signatures.members[row].name,
                len(mix.rows),
                rank,
                mix.cosine,
                mix is chosen,
                names[at],
                share,
            )
            for mixes in ranked
            for rank, mix in enumerate(mixes, 1)
            for at, share in zip(mix.rows, mix.shares, strict=True)
        ]
    columns = ["signature", "size", "rank", "cosine", "chosen", "reference", "share"]
    return pl.DataFrame(rows, columns, orient="row")
