"""What the result pages show of a finished analysis."""

from typing import Any

import numpy as np
from fastapi import HTTPException

from sigatlas.analysis.cautions import STATUS_WARNINGS
from sigatlas.analysis.digest import times_called
from sigatlas.analysis.fitted import POOR_FIT
from sigatlas.analysis.generate import load_truth
from sigatlas.analysis.methods.bootstrap import BootstrapDetail
from sigatlas.analysis.methods.signet import UNFAMILIAR, SignetDetail
from sigatlas.analysis.methods.sparse import SHARED_BACKGROUND
from sigatlas.analysis.steps import Job
from sigatlas.figures import cohort, replicates, sample
from sigatlas.figures.profiles import profile
from sigatlas.fitting import sparse
from sigatlas.fitting.diagnostics import OUTLIER_MIN_SAMPLES
from sigatlas.options import GenerateOptions
from sigatlas.signatures import Signature, SignatureSet
from sigatlas.signet import posterior
from sigatlas_app.reporting import comparison
from sigatlas_app.store.results import Result

ROWS = 100

_WORTH_LISTING = 0.02


def result_view(
    result: Result, sample: str | None, page: int, group: str | None
) -> tuple[str, dict[str, Any]]:
    """The template, and its values."""
    names = result.samples["sample"]
    if sample and not any(each.name == sample for each in result.cohort.samples):
        raise HTTPException(404, "this analysis has no sample of that name")
    view: dict[str, Any] = {"diagnostics": result.samples}
    view["caveat"] = SHARED_BACKGROUND * (SHARED_BACKGROUND in result.summary["notes"])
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
        return view | {"profiles": profiles, "fit": result.overview}
    detail, trust = result.fitted.detail(row), result.fitted.trust(row)
    fit, row = detail.fit, detail.row  # Of a large cohort, this is only the sample's chunk.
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
        "fit": fit,
        "trust": trust,
        "rows": [(found[j], members[j]) for j in ranked if found[j].verdict],
        "unseen": [found[j] for j in order if found[j].verdict and not exposures[j]],
        "figures": figures | {"conversion": sample.conversion(detail)},
    }


def _commonest(signatures: SignatureSet, called: list[int]) -> list[tuple[Signature, int]]:
    """The signatures that any sample has, and in how many each is."""
    found = [each for each in zip(signatures.members, called, strict=True) if each[1]]
    return sorted(found, key=lambda each: -each[1])


def _cohort_view(result: Result, page: int, group: str | None) -> dict[str, Any]:
    overview = result.overview
    samples = overview.table if overview else result.samples
    table, pages = samples[(page - 1) * ROWS : page * ROWS].to_dicts(), -(-len(samples) // ROWS)
    view: dict[str, Any] = {"sample": None, "page": page, "pages": pages, "rows": table}
    if overview is None:
        files = {each.name: each for each in result.cohort.samples}
        for entry in table:
            entry["files"] = result.cohort.files_of(files[entry["sample"]])
    view["shows_files"] = any(len(entry["files"]) > 1 for entry in table)
    if overview is None:
        return view
    headings = result.groups["column"].unique(maintain_order=True).to_list()
    if group and group not in headings:
        raise HTTPException(404, "the sample sheet has no column of that name that makes groups")
    return view | {
        "fit": overview,
        "poor": overview.poor,
        "common": _commonest(overview.signatures, overview.called)[:3],
        "tested": (overview.table["mutations"] > 0).sum() >= OUTLIER_MIN_SAMPLES,
        "limits": {
            "points": cohort.MOST_POINTS,
            "tested": OUTLIER_MIN_SAMPLES,
        },
        "overview": overview.figures,
        "errors": overview.errors,
        "headings": headings,
        "comparison": comparison(result.groups, group or headings[0]) if headings else None,
    }


def generated_view(job: Job[GenerateOptions]) -> dict[str, Any]:
    truth, _ = load_truth(job)
    catalogue, columns = truth.catalogue, cohort.Columns(truth, linked=False)
    return {
        "fit": truth,
        "median": float(np.median(catalogue.totals)),
        "common": _commonest(truth.signatures, times_called(truth).tolist()),
        "column_size": columns.size,
        "figures": {
            "exposures": cohort.exposures(columns),
            "first": profile(catalogue.type, catalogue.counts[0]),
        },
    }
