"""A study's findings as result files."""

from typing import Any

import polars as pl

from sigatlas.analysis.catalogue import results
from sigatlas.analysis.steps import Output
from sigatlas.studies.findings import Findings
from sigatlas.tables import frame_tsv


def written(found: Findings, summary: dict[str, Any], files: dict[str, bytes]) -> Output:
    """`summary` and `files` are what the study has beside its findings."""
    tables = {
        name: frame_tsv(table.fill_nan(None).with_columns(pl.col(pl.Float64).round_sig_figs(6)))
        for name, table in found.tables.items()
    }
    own = {
        "answer": found.answer,
        "warnings": summary["warnings"] + found.warnings,
        "notes": summary["notes"] + found.notes,
    }
    return results(files | tables, summary | own | found.facts)
