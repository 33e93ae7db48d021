"""The `generate` analysis: simulated tumours from SigNet's Generator."""

import polars as pl

from sigatlas.analysis.catalogue import results, run_record
from sigatlas.analysis.methods.signet import network_of, provenance
from sigatlas.analysis.steps import Job, Output, Plan
from sigatlas.catalogue import Catalogue
from sigatlas.errors import OptionError
from sigatlas.fitting.choosing import rescaling
from sigatlas.fitting.fit import Fit
from sigatlas.options import GenerateOptions
from sigatlas.reference.builds import build_named
from sigatlas.reference.bundled import find_organ
from sigatlas.signatures import SignatureSet
from sigatlas.signet.generator import generate
from sigatlas.tables import frame_tsv, from_parquet, to_parquet

_SMALL = 10_000


def check(job: Job[GenerateOptions]) -> Plan:
    if job.files():
        raise OptionError("generate makes tumours up, and takes no files")
    organ, network = job.options.organ, network_of(job, "generator")
    if organ and not network.organ_code(organ):
        known = ", ".join(network.organs) or "none"
        name = find_organ(organ).name
        raise OptionError(f"the network saw too few {name} tumours. Its organs are: {known}")
    return Plan(large=job.options.count > _SMALL)


def draw(job: Job[GenerateOptions], chunk: int) -> Output:
    options, network = job.options, network_of(job, "generator")
    factors, _ = rescaling(network.signatures, build_named("GRCh37"), options.assay)
    made = generate(
        options.count,
        organ=options.organ,
        mutations=options.mutations,
        factors=factors,
        seed=options.seed,
        network=network,
    )
    table = made.truth.catalogue.to_frame().with_columns(
        exposures=made.truth.exposures,
        weights=made.weights,
        organ=pl.Series(made.organs, dtype=pl.String),
    )
    signatures = made.truth.signatures.to_json()
    return Output({"tumours.parquet": to_parquet(table), "signatures.json": signatures})


def load_truth(job: Job[GenerateOptions]) -> tuple[Fit, pl.DataFrame]:
    """The tumours, and a table with their `organ` and `weights`, once they are drawn."""
    signatures = SignatureSet.from_json(job.load("draw", "signatures.json")[0])
    table = from_parquet(job.load("draw", "tumours.parquet"))
    catalogue = Catalogue.from_frame(signatures.type, table)
    return Fit.exact(catalogue, signatures, table["exposures"].to_numpy()), table


def report(job: Job[GenerateOptions], chunk: int) -> Output:
    truth, table = load_truth(job)
    catalogue = truth.catalogue
    files = {
        f"catalogue.{catalogue.type.id}.tsv": catalogue.to_tsv(),
        "exposures.tsv": truth.to_tsv(truth.exposures, unassigned=truth.unassigned),
        "weights.tsv": truth.to_tsv(table["weights"].to_numpy(), digits=6),
        "samples.tsv": frame_tsv(table.select("sample", "organ", mutations=catalogue.totals)),
        "signatures.tsv": truth.signatures.to_tsv(),
    }
    summary = run_record("generate", job, catalogue) | {
        "notes": ["These tumours are simulated."],
        "simulated": True,
        "signatures": {"set": truth.signatures.info.id, "names": truth.signatures.names},
        "network": provenance(network_of(job, "generator")),
    }
    return results(files, summary)
