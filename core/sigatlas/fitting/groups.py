"""Whether a signature's exposures differ between the groups of a sample sheet."""

from collections import Counter
from collections.abc import Iterator, Mapping

import numpy as np
import polars as pl

from sigatlas.fitting.fit import Fit
from sigatlas.kernels import Floats, Ints, kernel
from sigatlas.tables import read_frame

LEAST_SAMPLES = 3
"""In a group that is compared."""
MOST_GROUPS = 40
FDR = 0.05

_MOST_COLUMNS = 30
# With fewer samples that have the signature expected in a group, chi-square overstates the case.
_DENSE = 10
_SHUFFLED_SAMPLES = 1_000_000
_SCHEMA = {
    **dict.fromkeys(("column", "signature", "group"), pl.String),
    **dict.fromkeys(("samples", "with_signature"), pl.Int64),
    **dict.fromkeys(("median", "mean", "p", "q"), pl.Float64),
}


def compare_groups(fit: Fit, facts: Mapping[str, Mapping[str, str]], seed: int) -> pl.DataFrame:
    """A row for each column of `facts` that makes groups, each reported signature and each group.

    The test is on mutations, and not on shares, where one signature's rise would pass for the
    others' fall. `q` is Benjamini and Hochberg's, within a column.
    """
    rows: list[tuple[object, ...]] = []
    has_mutations, compared = fit.catalogue.totals > 0, 0
    for column, cells in facts.items():
        labels = [cells.get(name, "") for name in fit.catalogue.samples]
        sizes = Counter(
            each for each, yes in zip(labels, has_mutations, strict=True) if yes and each
        )
        groups = sorted(each for each, size in sizes.items() if size >= LEAST_SAMPLES)
        # A column of ages or of donors makes many small groups, with most samples in none.
        is_grouping = 2 * sum(sizes[each] for each in groups) > sizes.total()
        if is_grouping and 1 < len(groups) <= MOST_GROUPS and compared < _MOST_COLUMNS:
            places = {group: at for at, group in enumerate(groups)}
            codes = np.where(has_mutations, [places.get(each, -1) for each in labels], -1)
            rows += [(column, *row) for row in _compare(fit, groups, codes, seed)]
            compared += 1
    return pl.DataFrame(rows, _SCHEMA, orient="row")


def read_groups(content: bytes | None) -> pl.DataFrame:
    """That table from its TSV, or with no rows if there is none."""
    text = [name for name, kind in _SCHEMA.items() if kind == pl.String]
    return read_frame(content, text=text) if content else pl.DataFrame(schema=_SCHEMA)


def _compare(fit: Fit, groups: list[str], codes: Ints, seed: int) -> Iterator[tuple[object, ...]]:
    from scipy.stats import false_discovery_control  # slow to import

    tests, order = {}, np.argsort(codes, kind="stable")[np.count_nonzero(codes < 0) :]
    exposures, codes = fit.exposures[order].T.copy(), codes[order]
    for j in np.flatnonzero(exposures.any(axis=1)).tolist():
        # A signature that was not looked for in a sample is not 0 there.
        rows = slice(None) if fit.eligible is None else fit.eligible[order, j]
        values, sizes = exposures[j, rows], np.bincount(codes[rows])
        if len(own := np.flatnonzero(sizes)) > 1:
            p = kruskal_wallis(values, np.repeat(np.arange(len(own)), sizes[own]), seed)
            parts = np.split(values, np.cumsum(sizes[own])[:-1])
            tests[j] = p, {groups[code]: part for code, part in zip(own, parts, strict=True)}
    adjusted = false_discovery_control([p for p, _ in tests.values()])
    for (j, (p, by_group)), q in zip(tests.items(), adjusted, strict=True):
        for group, part in by_group.items():
            summary = len(part), np.count_nonzero(part), np.median(part), part.mean()
            yield fit.signatures.members[j].name, group, *summary, p, q


def kruskal_wallis(values: Floats, codes: Ints, seed: int) -> float:
    """The p-value, by permutation where few samples or mostly zeros make that necessary."""
    from scipy.stats import kruskal, rankdata

    sizes, has = np.bincount(codes), values > 0
    if values.min() == values.max():
        return 1.0
    if sizes.min() * has.mean() >= _DENSE:
        return float(kruskal(*(values[codes == code] for code in range(len(sizes)))).pvalue)
    ranks = rankdata(values) - ((~has).sum() + 1) / 2  # The zeros' is then 0.
    order = np.argsort(~has, kind="stable")
    most = int(np.clip(_SHUFFLED_SAMPLES // has.sum(), 1_000, 50_000))
    return _shuffled(ranks[has], codes[order].astype(np.int64), sizes, most, seed % 2**32)


@kernel
def _shuffled(ranks: Floats, codes: Ints, sizes: Ints, most: int, seed: int) -> float:
    """`ranks` are of the first samples of `codes`. It stops at 50 (Besag and Clifford 1991)."""
    np.random.seed(seed)
    sums, observed, reached = np.zeros(len(sizes)), 0.0, 0
    for turn in range(most + 1):
        for at in range(len(ranks)):
            other = at + int(np.random.random() * (len(codes) - at)) if turn else at
            codes[at], codes[other] = codes[other], codes[at]
            sums[codes[at]] += ranks[at]
        statistic = 0.0
        for code in range(len(sizes)):
            statistic += sums[code] ** 2 / sizes[code]
            sums[code] = 0.0
        observed = observed if turn else statistic * (1 - 1e-12)
        reached += statistic >= observed
        if reached > 50:
            return reached / (turn + 1)
    return reached / (most + 1)
