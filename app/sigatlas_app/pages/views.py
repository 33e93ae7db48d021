"""What the result pages show of a finished analysis."""

from typing import Any

import numpy as np
from fastapi import HTTPException

from sigatlas.analysis.cautions import STATUS_WARNINGS
from sigatlas.analysis.generate import load_truth
from sigatlas.analysis.methods.bootstrap import BootstrapDetail
from sigatlas.analysis.methods.signet import UNFAMILIAR, SignetDetail
from sigatlas.analysis.steps import Job
from sigatlas.figures import cohort, replicates, sample
from sigatlas.figures.profiles import profile
from sigatlas.fitting.diagnostics import OUTLIER_MIN_SAMPLES
from sigatlas.fitting.fit import Fit
from sigatlas.options import GenerateOptions
from sigatlas.signatures import Signature
from sigatlas.signet.posterior import CALL
from sigatlas_app.store.results import Result

ROWS = 100

_WORTH_LISTING = 0.02


def result_view(result: Result, sample: str | None, page: int) -> tuple[str, dict[str, Any]]:
    """The template, and its values."""
    names = result.samples["sample"]
    if sample and not any(each.name == sample for each in result.cohort.samples):
        raise HTTPException(404, "this analysis has no sample of that name")
    if not sample and len(names) > 1:
        return "cohort.html", _cohort_view(result, page)
    return "sample.html", _sample_view(result, sample or names[0])


def _sample_view(result: Result, name: str) -> dict[str, Any]:
    cohort, row = result.cohort, result.row(name)
    status = None if row is None else cohort.catalogue[row : row + 1].statuses()[0]
    warnings = [STATUS_WARNINGS[status]] if status in STATUS_WARNINGS else []
    counts = {
        each.type: each.counts[each.samples.index(name)]
        for each in cohort.catalogues.values()
        if name in each.samples
    }
    view: dict[str, Any] = {
        "sample": name,
        "mutations": 0 if row is None else int(cohort.catalogue.totals[row]),
        "warnings": warnings,
        "facts": cohort.facts_of(name),
        "report": None,
    }
    detail = None if row is None else result.detail(row)
    if row is None or detail is None or not view["mutations"]:
        profiles = [(each, int(own.sum()), profile(each, own)) for each, own in counts.items()]
        return view | {"profiles": profiles}
    if detail.fit.fits_poorly[row]:
        warnings.append(result.method.POOR_FIT)
    figures = dict(zip(("catalogue", "model", "residual"), sample.spectra(detail), strict=True))
    figures["exposures"] = sample.exposures(detail)
    if isinstance(detail, SignetDetail):
        chances, exposures = detail.fit.presence[row], detail.fit.exposures[row]
        ranked = np.lexsort((-chances, -exposures)).tolist()
        ranked = [j for j in ranked if chances[j] >= _WORTH_LISTING or exposures[j]]
        figures["presence"] = sample.presence(detail, ranked, chances, CALL)
        warnings += [UNFAMILIAR] * detail.report.unfamiliar
    else:
        assert isinstance(detail, BootstrapDetail)
        found = detail.report.exposures
        ranked = replicates.leading(detail)
        ranked.sort(key=lambda j: (-found[j].exposure, -found[j].median))
        figures["distributions"] = replicates.distributions(detail)
        figures["correlations"] = replicates.correlations(detail)
        view["trade_offs"] = replicates.trade_offs(detail)
    members = detail.fit.signatures.members
    return view | {
        "report": detail.report,
        "rows": [(detail.report.exposures[j], members[j]) for j in ranked],
        "figures": figures | {"conversion": sample.conversion(detail)},
    }


def _commonest(fit: Fit) -> list[tuple[Signature, int]]:
    """The signatures that any sample has, and in how many each is."""
    present = (fit.exposures > 0).sum(axis=0)
    order = (-present).argsort(kind="stable")
    return [(fit.signatures.members[j], present[j]) for j in order if present[j]]


def _cohort_view(result: Result, page: int) -> dict[str, Any]:
    rows = slice((page - 1) * ROWS, page * ROWS)
    table = result.samples[rows].to_dicts()
    pages = -(-len(result.samples) // ROWS)
    view: dict[str, Any] = {"sample": None, "page": page, "pages": pages, "rows": table}
    files = {each.name: each for each in result.cohort.samples}
    for entry in table:
        entry["files"] = result.cohort.files_of(files[entry["sample"]])
    view["shows_files"] = any(len(entry["files"]) > 1 for entry in table)
    if (fit := result.fit) is None:
        return view
    names, totals = fit.signatures.names, fit.catalogue.totals
    for entry, exposures in zip(table, fit.exposures[rows], strict=True):
        entry["largest"] = names[exposures.argmax()] if exposures.any() else None
    return view | {
        "common": _commonest(fit)[:3],
        "tested": (totals > 0).sum() >= OUTLIER_MIN_SAMPLES,
        "limits": {
            "bars": cohort.MOST_BARS,
            "points": cohort.MOST_POINTS,
            "tested": OUTLIER_MIN_SAMPLES,
        },
        "figures": {"exposures": cohort.exposures(fit), "errors": cohort.errors(fit)},
    }


def generated_view(job: Job[GenerateOptions]) -> dict[str, Any]:
    truth, _ = load_truth(job)
    catalogue = truth.catalogue
    return {
        "fit": truth,
        "median": float(np.median(catalogue.totals)),
        "common": _commonest(truth),
        "most_bars": cohort.MOST_BARS,
        "figures": {
            "exposures": cohort.exposures(truth, linked=False),
            "first": profile(catalogue.type, catalogue.counts[0]),
        },
    }
