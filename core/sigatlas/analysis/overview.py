"""All that a cohort's page shows of its fit. A large cohort's is stored, so it opens at once."""

import json
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import polars as pl

from sigatlas.analysis.cohort import Cohort
from sigatlas.analysis.digest import Digest
from sigatlas.analysis.reading import RECEIPTS
from sigatlas.analysis.steps import Job
from sigatlas.catalogue import Catalogue
from sigatlas.figures import cohort as figures
from sigatlas.options import FitOptions
from sigatlas.reading.receipt import FileReceipt
from sigatlas.signatures import SignatureSet
from sigatlas.tables import from_parquet, to_parquet

_PLAIN = ("called", "unassigned_share", "figures", "errors")


@dataclass(frozen=True)
class Overview:
    signatures: SignatureSet
    catalogue: Catalogue
    """The whole cohort as one sample."""
    receipts: list[FileReceipt]
    """Without what they say of each sample."""
    table: pl.DataFrame
    """The diagnostics, and each sample's `files`, `largest` signature and `exact_outlier_p`."""
    called: list[int]
    unassigned_share: float
    figures: dict[str, Any]
    errors: dict[str, Any]

    @classmethod
    def of(cls, cohort: Cohort, digest: Digest) -> Self:
        fit, samples = digest.fit, {each.name: each for each in cohort.samples}
        largest = pl.Series(fit.signatures.names).gather(fit.exposures.argmax(axis=1))
        # From lists, Polars would take kilobytes for each.
        files = ["\0".join(cohort.files_of(samples[name])) for name in fit.catalogue.samples]
        table = digest.diagnostics.with_columns(
            files=pl.Series(files, dtype=pl.String).str.split("\0"),
            largest=pl.when(pl.Series(fit.exposures.max(axis=1)) > 0).then(largest),
            exact_outlier_p=fit.outlier_p_values,
        )
        pooled = Catalogue(fit.catalogue.type, [""], fit.catalogue.counts.sum(axis=0)[None])
        return cls(
            fit.signatures, pooled, [_brief(each) for each in cohort.receipts], table,
            digest.called.tolist(), fit.unassigned_share,
            figures.overview(figures.Columns(fit), digest.is_present), figures.errors(fit),
        )  # fmt: skip

    @property
    def catalogues(self) -> dict[str, Catalogue]:
        return {self.catalogue.type.id: self.catalogue}

    @property
    def poor(self) -> list[str]:
        return self.table["sample"].filter(self.table["poor_fit"]).to_list()

    def files(self) -> dict[str, bytes]:
        plain = {name: getattr(self, name) for name in _PLAIN}
        return {
            "overview.json": json.dumps([plain, self.catalogue.counts.tolist()]).encode(),
            "overview.parquet": to_parquet(self.table),
            "overview.receipts.json": RECEIPTS.dump_json(self.receipts),
        }

    @classmethod
    def load(cls, job: Job[FitOptions]) -> Self | None:
        """None for a small cohort, and for one that an earlier version fitted."""
        with suppress(FileNotFoundError):
            plain, counts = json.loads(job.load("report", "overview.json")[0])
            signatures = SignatureSet.from_json(job.load("gather", "signatures.json")[0])
            return cls(
                signatures,
                Catalogue(signatures.type, [""], np.array(counts)),
                RECEIPTS.validate_json(job.load("report", "overview.receipts.json")[0]),
                from_parquet(job.load("report", "overview.parquet")),
                **plain,
            )
        return None


def _brief(receipt: FileReceipt) -> FileReceipt:
    """A cohort's page tallies only the files of a few samples."""
    return replace(
        receipt, holds=[], facts={}, tallies=receipt.tallies * (len(receipt.samples) < 10)
    )
