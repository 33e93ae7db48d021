"""Which method leads an analysis, and which can stand beside it."""

import numpy as np

from sigatlas.analysis.cohort import Cohort
from sigatlas.errors import OptionError, listed
from sigatlas.options import FitOptions
from sigatlas.signatures import SignatureSet

SIGNET_SET = "cosmic-3.1"
SIGNET_BELOW = 1_000
"""Under this median number of mutations SigNet leads. docs/accuracy.md has the measurements."""

_SIGNET_SIGNATURES = 72
_FILTER = ("threshold", "gini", "p_value")
_OWNERS = {"model": "signet", "priors": "sparse"}


def _changed(options: FitOptions, names: tuple[str, ...]) -> list[str]:
    return [n for n in names if getattr(options, n) != FitOptions.model_fields[n].default]


def required(options: FitOptions) -> str | None:
    """The method that the options name, or else the only one that they all apply to."""
    named = None if options.method == "auto" else options.method
    method: str | None = named
    for option in _changed(options, tuple(_OWNERS)):
        owner = _OWNERS[option]
        if method not in (None, owner):
            remedy = (
                f"Leave it out, or set the method option to {owner}" if named else "Leave it out"
            )
            raise OptionError(f"{option} is for the {owner} method. {remedy}")
        method = owner
    return method or ("bootstrap" if _changed(options, _FILTER) else None)


def lead(options: FitOptions, cohort: Cohort, *, has_own_set: bool) -> tuple[str, list[str]]:
    """The method, and notes on why."""
    if method := required(options):
        given = listed(_changed(options, (*_OWNERS, *_FILTER)))
        notes = [f"The {method} method leads, as {given} was set."]
        notes *= options.method == "auto"
        if method in ("sparse", "signet") and _changed(options, _FILTER):
            notes.append(
                f"The {method} method has no threshold test, so the threshold and p-value changed "
                "nothing."
            )
        return method, notes
    totals = cohort.catalogue.totals
    typical = float(np.median(totals[totals > 0])) if totals.any() else 0.0
    suits_signet = (
        options.type == "sbs96"
        and (options.signatures or SIGNET_SET).lower() == SIGNET_SET
        and not (options.subset or has_own_set)
        and (cohort.build is None or cohort.build.species == "human")
    )
    if suits_signet and typical < SIGNET_BELOW:
        why = f"it is the most accurate under {SIGNET_BELOW:,} mutations"
        return "signet", [f"SigNet leads, as {why}, and the typical sample has {typical:,.0f}."]
    return "sparse", []


def beside(method: str, signatures: SignatureSet) -> list[str]:
    """The other methods that can fit the lead's signatures."""
    is_signets = (
        (signatures.info.id, signatures.type.id) == (SIGNET_SET, "sbs96")
        and len(signatures.members) == _SIGNET_SIGNATURES
        and bool(signatures.info.citation)
    )
    return [name for name in ("sparse", *["signet"] * is_signets, "bootstrap") if name != method]
