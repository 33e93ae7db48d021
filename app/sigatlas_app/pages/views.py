"""What the result pages show of a finished analysis."""

from typing import Any

import numpy as np
from fastapi import HTTPException

from sigatlas.analysis.cautions import STATUS_WARNINGS
from sigatlas.analysis.fitted import POOR_FIT
from sigatlas.analysis.generate import load_truth
from sigatlas.analysis.methods.bootstrap import BootstrapDetail
from sigatlas.analysis.methods.signet import UNFAMILIAR, SignetDetail
from sigatlas.analysis.steps import Job
from sigatlas.figures import cohort, replicates, sample
from sigatlas.figures.profiles import profile
from sigatlas.fitting import sparse
from sigatlas.fitting.detection import is_sure
from sigatlas.fitting.diagnostics import OUTLIER_MIN_SAMPLES
from sigatlas.fitting.fit import Fit
from sigatlas.options import GenerateOptions
from sigatlas.signatures import Signature
from sigatlas.signet import posterior
from sigatlas_app.reporting import comparison, overview
from sigatlas_app.store.results import Result

ROWS = 100

_WORTH_LISTING = 0.02


def result_view(
    result: Result, sample: str | None, page: int, group: str | None
) -> tuple[str, dict[str, Any]]:
    """The template, and its values."""
    names, fitted = result.samples["sample"], result.fitted
    if sample and not any(each.name == sample for each in result.cohort.samples):
        raise HTTPException(404, "this analysis has no sample of that name")
    view = {"fit": fitted.fit, "diagnostics": fitted.diagnostics} if fitted else {}
    if not sample and len(names) > 1:
        return "cohort.html", view | _cohort_view(result, page, group)
    return "sample.html", view | _sample_view(result, sample or names[0])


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
    if row is None or result.fitted is None or not view["mutations"]:
        profiles = [(each, int(own.sum()), profile(each, own)) for each, own in counts.items()]
        return view | {"profiles": profiles}
    detail, fit = result.fitted.detail(row), result.fitted.fit
    found, members = detail.report.exposures, fit.signatures.members
    warnings += [POOR_FIT] * bool(fit.fits_poorly[row])
    figures = dict(zip(("catalogue", "model", "residual"), sample.spectra(fit, row), strict=True))
    figures["exposures"] = sample.exposures(fit, row)
    chances, exposures = fit.chances[row], fit.exposures[row]
    if isinstance(detail, BootstrapDetail):
        ranked = replicates.leading(detail)
        ranked.sort(key=lambda j: (-exposures[j], -detail.fit.median[row, j]))
        figures["distributions"] = replicates.distributions(detail)
        figures["correlations"] = replicates.correlations(detail)
        view["trade_offs"] = replicates.trade_offs(detail)
    else:
        ranked = np.lexsort((-chances, -exposures)).tolist()
        ranked = [j for j in ranked if chances[j] >= _WORTH_LISTING or exposures[j]]
        call = posterior.CALL if isinstance(detail, SignetDetail) else sparse.CALL
        figures["presence"] = sample.presence(detail, ranked, chances, call)
        warnings += [UNFAMILIAR] * (isinstance(detail, SignetDetail) and detail.report.unfamiliar)
    order = np.lexsort((-detail.limits, -chances)).tolist()
    return view | {
        "report": detail.report,
        "trust": result.fitted.trust(row),
        "rows": [(found[j], members[j]) for j in ranked if found[j].verdict],
        "unseen": [found[j] for j in order if found[j].verdict and not exposures[j]],
        "figures": figures | {"conversion": sample.conversion(detail)},
    }


def _commonest(fit: Fit) -> list[tuple[Signature, int]]:
    """The signatures that any sample has, and in how many each is."""
    present = (fit.exposures > 0).sum(axis=0)
    order = (-present).argsort(kind="stable")
    return [(fit.signatures.members[j], present[j]) for j in order if present[j]]


def _cohort_view(result: Result, page: int, group: str | None) -> dict[str, Any]:
    rows = slice((page - 1) * ROWS, page * ROWS)
    table = result.samples[rows].to_dicts()
    pages = -(-len(result.samples) // ROWS)
    view: dict[str, Any] = {"sample": None, "page": page, "pages": pages, "rows": table}
    files = {each.name: each for each in result.cohort.samples}
    for entry in table:
        entry["files"] = result.cohort.files_of(files[entry["sample"]])
    view["shows_files"] = any(len(entry["files"]) > 1 for entry in table)
    if result.fitted is None or result.columns is None:
        return view
    fit, groups = result.fitted.fit, result.groups
    headings = groups["column"].unique(maintain_order=True).to_list()
    if group and group not in headings:
        raise HTTPException(404, "the sample sheet has no column of that name that makes groups")
    names, totals = fit.signatures.names, fit.catalogue.totals
    for entry, exposures in zip(table, fit.exposures[rows], strict=True):
        entry["largest"] = names[exposures.argmax()] if exposures.any() else None
    return view | {
        "common": _commonest(fit)[:3],
        "tested": (totals > 0).sum() >= OUTLIER_MIN_SAMPLES,
        "limits": {
            "points": cohort.MOST_POINTS,
            "tested": OUTLIER_MIN_SAMPLES,
        },
        "overview": overview(result.columns, is_sure(fit.chances)),
        "errors": cohort.errors(fit),
        "headings": headings,
        "comparison": comparison(groups, group or headings[0]) if headings else None,
    }


def generated_view(job: Job[GenerateOptions]) -> dict[str, Any]:
    truth, _ = load_truth(job)
    catalogue, columns = truth.catalogue, cohort.Columns(truth, linked=False)
    return {
        "fit": truth,
        "median": float(np.median(catalogue.totals)),
        "common": _commonest(truth),
        "column_size": columns.size,
        "figures": {
            "exposures": cohort.exposures(columns),
            "first": profile(catalogue.type, catalogue.counts[0]),
        },
    }
