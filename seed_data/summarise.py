"""Compute the atlas's statistics. It needs the signal and pcawg packs. See SOURCES.md.

python seed_data/summarise.py CATALOGUES S7 [--out FOLDER]

CATALOGUES is the SBS96 catalogue of Degasperi et al. 2022, with `organ` and `cohort` columns. S7
is the rearrangement exposures of Degasperi et al. 2020, with `UUID` and `cancer_type` columns.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

from sigatlas.atlas.associations import LEAST_MUTATIONS, associations
from sigatlas.atlas.combinations import alternatives, network
from sigatlas.atlas.prevalence import prevalence
from sigatlas.catalogue import Catalogue
from sigatlas.channels import SBS96, ClassId
from sigatlas.fitting.bootstrap import fit_bootstrap
from sigatlas.kernels import Floats
from sigatlas.reading.matrix_values import read_counts
from sigatlas.reference.bundled import organs
from sigatlas.reference.pack_sets import WithPacks
from sigatlas.signatures import SignatureSet, load_set
from sigatlas_app.settings import load_settings

ORGAN_OF = {name: organ.name for organ in organs() for name in organ.pcawg}
CLASSES: tuple[ClassId, ...] = ("sbs96", "sv32")


def fitted(signatures: SignatureSet, tumours: pl.DataFrame) -> Floats:
    """Each tumour's exposures to its own organ's signatures, by the default fit."""
    catalogue = Catalogue(SBS96, [""] * len(tumours), tumours["counts"].to_numpy())
    own = tumours["organ"].to_numpy()[:, None] == np.array([m.organ for m in signatures.members])
    exposures = np.zeros(own.shape)
    for organ in tumours["organ"].unique():
        rows = np.flatnonzero(tumours["organ"] == organ)
        part = Catalogue(SBS96, [""] * len(rows), catalogue.counts[rows])
        found = fit_bootstrap(part, signatures.of_organ(organ)).exposures
        exposures[np.ix_(rows, own[rows[0]])] = found
    return exposures


def by_organ(
    tumours: pl.DataFrame, exposures: Floats, names: list[str], **labels: str
) -> Iterator[pl.DataFrame]:
    for cohort in ("All", *sorted(set(tumours["cohort"]))):
        for organ in sorted(set(tumours["organ"])):
            rows = (tumours["organ"] == organ) & ((tumours["cohort"] == cohort) | (cohort == "All"))
            known = labels | {"cohort": cohort, "organ": organ}
            table = prevalence(exposures[rows.to_numpy()], names)
            yield table.select(*(pl.lit(v).alias(k) for k, v in known.items()), pl.all())


def pack_table(source: WithPacks, name: str) -> pl.DataFrame:
    with source.packs.files("pcawg")[name].open() as stream:
        return pl.read_csv(stream.read(), separator="\t", infer_schema=False)


def pcawg_tumours(source: WithPacks) -> pl.DataFrame:
    catalogue = read_counts(source.packs.files("pcawg")["WGS_PCAWG.96.csv"])
    sheet = pack_table(source, "pcawg_sample_sheet.v1.4.2016-09-14.tsv")
    sheet = sheet.filter(library_strategy="WGS").group_by("icgc_specimen_id").agg("aliquot_id")
    return (
        catalogue.to_frame()
        .with_columns(
            organ=pl.col("sample").str.extract("^([^:]+)").replace_strict(ORGAN_OF),
            icgc_specimen_id=pl.col("sample").str.extract(r"(\w+)$"),
            cohort=pl.lit("ICGC"),
        )
        .join(sheet, "icgc_specimen_id", "left", maintain_order="left")
    )


def statistics(source: WithPacks, catalogues: Path, s7: Path) -> dict[str, pl.DataFrame]:
    tables = defaultdict(list)
    for type_id in CLASSES:
        own, reference = (
            load_set(source, name, type_id) for name in ("signal-2020", "refsig-2020")
        )
        reference = reference.subset([name for name in reference.names if "MIXED" not in name])
        for name, table in (
            ("network", network(own)),
            ("alternatives", alternatives(own, reference)),
        ):
            tables[name].append(table.select(pl.lit(type_id).alias("type"), pl.all()))

    own, pcawg = load_set(source, "signal-2020"), pcawg_tumours(source)
    references, conversion = own.conversion()
    tumours = pl.read_csv(catalogues, separator="\t").filter(
        pl.col("organ").is_in(set(ORGAN_OF.values()))
    )
    tumours = tumours.select("organ", "cohort", counts=pl.concat_arr(SBS96.labels))
    # These catalogues lack two organs, which PCAWG has.
    tumours = tumours.vstack(pcawg.join(tumours, "organ", "anti").select(tumours.columns))
    exposures = fitted(own, tumours)
    tables["prevalence"] += by_organ(tumours, exposures, own.names, type="sbs96", set="signal-2020")
    tables["prevalence"] += by_organ(
        tumours, exposures @ conversion, references, type="sbs96", set="refsig-2020"
    )

    published = pl.read_csv(s7, separator="\t", infer_schema_length=None).with_columns(
        organ=pl.col("cancer_type").replace_strict(ORGAN_OF),
        aliquot_id=pl.concat_list("UUID"),
        cohort=pl.lit("ICGC"),
    )
    values = published.select("^RefSig.*$")
    names = [name.replace(" ", "") for name in values.columns]
    tables["prevalence"] += by_organ(
        published, values.to_numpy(), names, type="sv32", set="refsig-2020"
    )

    drivers = pack_table(source, "TableS3_panorama_driver_mutations_ICGC_samples.public.tsv.gz")
    # A non-coding element is named as in "enhancers::chr7:86865600-86866400::NA::NA".
    gene = pl.col("gene").str.replace(r"^.*::(chr[^:]+:[^:]+)::.*$", "$1")
    genes = dict(drivers.drop_nulls("gene").group_by("sample_id").agg(gene).iter_rows())
    for type_id, cohort, found, signatures in (
        ("sbs96", pcawg, fitted(own, pcawg) @ conversion, references),
        ("sv32", published, values.to_numpy(), names),
    ):
        each = [
            {g for key in keys or () for g in genes.get(key, ())}
            for keys in cohort["aliquot_id"].to_list()
        ]
        rows = [row for row, own_genes in enumerate(each) if own_genes]
        table = associations(
            found[rows], signatures, cohort["organ"][rows].to_list(), [each[row] for row in rows],
            LEAST_MUTATIONS[type_id],
        )  # fmt: skip
        print(f"{type_id}: {len(rows):,} tumours with drivers, and {len(table):,} tests")
        tables["associations"].append(
            table.filter(pl.col("p") < 0.01).select(pl.lit(type_id).alias("type"), pl.all())
        )
    digits = pl.col(pl.Float64).round_sig_figs(4)
    return {name: pl.concat(parts).with_columns(digits) for name, parts in tables.items()}


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("catalogues", type=Path)
    parser.add_argument("s7", type=Path)
    parser.add_argument("--out", type=Path, default=Path(__file__).parent / "atlas")
    arguments = parser.parse_args()
    source = load_settings().signatures()
    for name, table in statistics(source, arguments.catalogues, arguments.s7).items():
        table.write_csv(arguments.out / f"{name}.tsv", separator="\t")


if __name__ == "__main__":
    main()
