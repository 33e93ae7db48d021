"""FitMS (Degasperi et al. 2022): an organ's common signatures, and at most one rare one."""

from dataclasses import dataclass, fields
from typing import NamedTuple

import numpy as np
import polars as pl

from sigatlas.catalogue import Catalogue
from sigatlas.files import Progress, no_progress
from sigatlas.fitting.bootstrap import BootstrapFit, fit_bootstrap
from sigatlas.fitting.diagnostics import cosine
from sigatlas.fitting.kl import solve, solve_each_added
from sigatlas.kernels import Bools, Floats, Ints
from sigatlas.options import FitOptions
from sigatlas.signatures import SignatureSet

ERROR_REDUCTION = 0.15
"""A rare signature is a candidate if it lowers the mean absolute error by this share."""


@dataclass(frozen=True)
class FitmsFit(BootstrapFit):
    chosen: Bools
    """The common signatures, and any rare one that was added."""
    choices: pl.DataFrame
    """For each sample, its `rare` signature, all the `candidates`, and the `common_error`."""

    @property
    def fitted(self) -> Bools:
        return self.chosen


def fit_fitms(
    catalogue: Catalogue,
    signatures: SignatureSet,
    common: Bools,
    rare: Bools,
    options: FitOptions = FitOptions(),  # noqa: B008 (it is frozen)
    *,
    progress: Progress = no_progress,
) -> FitmsFit:
    """`common` and `rare` are (samples, signatures). What is chosen goes through the bootstrap
    fit, whose threshold test may still drop the rare signature."""
    signatures.check_class(catalogue.type)
    chosen, rows, profiles = common.copy(), [], signatures.profiles
    for row, counts in enumerate(catalogue.counts):
        progress(0, "Choosing rare signatures")
        places = np.flatnonzero(rare[row] & ~common[row])
        choice = choose_rare(counts, profiles[common[row]], profiles[places])
        chosen[row, places[choice.candidates[:1]]] = True
        names = [signatures.members[j].name for j in places[choice.candidates]]
        rows.append((next(iter(names), None), ", ".join(names) or None, choice.error))
    found = fit_bootstrap(catalogue, signatures, options, eligible=chosen, progress=progress)
    values = {each.name: getattr(found, each.name) for each in fields(found)}
    values["eligible"] = common | rare
    schema = {"rare": str, "candidates": str, "common_error": float}
    choices = pl.DataFrame(rows, schema, orient="row")
    return FitmsFit(**values, chosen=chosen, choices=choices)


class Choice(NamedTuple):
    candidates: list[int]
    """Places among the rare signatures. The first, which gives the highest cosine, is chosen."""
    error: float
    """With the common signatures alone: the mean absolute difference over the channels."""


def choose_rare(counts: Ints, common: Floats, rare: Floats) -> Choice:
    model = solve(common, counts[None]).exposures[0] @ common
    error = float(np.abs(counts - model).mean())
    # The optimum stays where it is for a signature whose gradient there is not negative.
    ratios = counts / np.maximum(model, 1e-100)
    tried = np.flatnonzero(rare @ ratios > 1)
    if error < 1e-9 * counts.sum() or not len(tried):
        return Choice([], error)
    _, models = solve_each_added(common, rare[tried], counts)
    cosines = cosine(counts, models)
    passes = np.abs(counts - models).mean(axis=1) <= (1 - ERROR_REDUCTION) * error
    return Choice(tried[passes][np.argsort(-cosines[passes], kind="stable")].tolist(), error)
