"""100 bootstraps on one core, per sample. Ours includes the intervals and the correlations."""

from functools import partial

from benchmarks import peer
from benchmarks.simulated import breast21, cohort
from benchmarks.timing import beside, median_seconds, one_core
from sigatlas.fitting.bootstrap import fit_bootstrap
from sigatlas.fitting.choosing import choose_signatures
from sigatlas.options import FitOptions
from sigatlas.reference.bundled import Bundled


def rows(bench):
    yield ["Samples", "Signatures", "SigAtlas", "MutationalPatterns", "Ratio"]
    breast, cosmic = {"organ": "Breast"}, {"signatures": "cosmic-3.2"}
    cases = [
        ("21 breast genomes", breast21(), breast),
        ("21 breast genomes", breast21(), cosmic),
        ("21 breast genomes", breast21(), {"signatures": "cosmic-3.6"}),
        ("Simulated, 50 mutations", cohort(21, 50), breast),
        ("Simulated, 50 mutations", cohort(21, 50), cosmic),
        ("Simulated, 200,000 mutations", cohort(21, 200_000), breast),
    ]
    for title, catalogue, options in cases:
        signatures, _ = choose_signatures(Bundled(), FitOptions(**options))
        files = bench.save("c.tsv", catalogue.to_tsv()), bench.save("s.tsv", signatures.to_tsv())
        with one_core():
            ours = median_seconds(partial(fit_bootstrap, catalogue, signatures), 9)
            theirs = peer.seconds("fit", *files)
        n, name = len(catalogue.samples), next(iter(options.values()))
        yield [
            title,
            f"{name} ({len(signatures.members)})",
            *beside(ours / n, theirs and theirs / n),
        ]
