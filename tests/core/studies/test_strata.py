"""The studies along the genome, on simulated tumours."""

import numpy as np
import polars as pl
import pytest

from sigatlas.errors import InputError, OptionError, SigAtlasError
from sigatlas.files import InputFile
from sigatlas.reference.examples import EXAMPLE_CATALOGUE
from sigatlas.studies import simulating, strata, windows
from sigatlas.studies.clonality import is_subclonal
from sigatlas.studies.contrasts import measures
from sigatlas.studies.scenarios import MIX, inputs
from tests.support.studies import frame, text

CASES = [
    ("regions", "regions", 1),
    ("regions", "peaks", 1),
    ("track", "track", -1),
    ("strand", "strand", 1),
    ("clonality", "clonality", 1),
    ("windows", "windows", 1),
]


@pytest.mark.parametrize(("name", "scenario", "direction"), CASES)
def test_one_signature_rises_and_no_other_falls(study, name, scenario, direction):
    result = study(name, inputs(scenario, signature="SBS13", fold=4))
    assert result.calls() == {"SBS13": direction}
    assert "SBS13 is higher" in result.summary["answer"]


@pytest.mark.parametrize(("name", "scenario"), [case[:2] for case in CASES])
def test_with_no_effect_p_values_are_not_small(study, name, scenario):
    results = [study(name, inputs(scenario, fold=1, seed=seed, mutations=800)) for seed in range(6)]
    assert sum(bool(each.calls()) for each in results) <= 1
    assert (pl.concat(each.table()["p"] for each in results) < 0.05).mean() <= 0.1


def test_trinucleotides_alone_change_no_activity(study):
    result = study("regions", inputs("regions", fold=1, samples=60))
    assert result.calls() == {}
    own = (
        result.table("activities")
        .filter(signature="SBS1")
        .join(result.table("strata"), ["unit", "part"])
    )
    sums = own.group_by("part").agg(pl.col("mutations", "bases", "activity").sum()).sort("part")
    inside, outside = sums["mutations"] / sums["bases"]
    assert inside > 4 * outside
    assert sums["activity"][0] == pytest.approx(sums["activity"][1], rel=0.15)


def test_activities_are_per_megabase_and_the_effect_is_the_planted_one(study):
    rng, is_rich = np.random.default_rng(0), simulating.rich_tiles()
    rates = {name: 30_000 * share for name, share in MIX.items()}
    tumour = simulating.substitutions(rates | {"SBS17b": 4_500 * 4.0**is_rich}, rng)
    result = study("regions", [simulating.cohort_file([tumour]), inputs("regions", samples=1)[1]])
    outside, inside = result.table("activities").filter(signature="SBS17b")["activity"]
    assert (outside, inside) == pytest.approx((4_500 / 6, 4 * 4_500 / 6), rel=0.15)
    assert result.calls() == {"SBS17b": 1}
    assert "those tumours and no others" in " ".join(result.summary["notes"])


def test_the_rank_test_alone_would_report_falls(study):
    tests = study("clonality", inputs("clonality", fold=4)).table()
    assert len(tests.filter(pl.col("p_paper") < 0.001, pl.col("effect") < 0)) >= 2


def test_the_correction_removes_what_replication_time_explains(study):
    files = inputs("peaks", fold=1, samples=20)
    assert list(study("regions", files[:2]).calls().values()).count(-1) >= 4
    corrected = study("regions", files)
    assert corrected.calls() == {}
    assert abs(corrected.table().filter(signature="SBS5")["effect"].item()) < 0.2


def test_several_files_of_regions_share_one_false_discovery_rate(study):
    variants, islands = inputs("regions")
    others = text("chr1\t0\t900000\n", "regions", "start.bed")
    result = study("regions", [variants, islands, others])
    assert result.calls("comparison") == {("SBS13", "simulated.islands"): 1}
    tests = result.table()
    assert tests["q"][0] == pytest.approx(tests["p"][0] * len(tests), rel=1e-4)
    assert len(result.summary["option_files"]) == 2


def test_pooling_rescues_regions_too_small_for_a_sample(study):
    files = [inputs("regions", mutations=300)[0], text("chr1\t0\t60000\n", "regions")]
    with pytest.raises(SigAtlasError, match="Pool them with the group option"):
        study("regions", files)
    sheet = "sample\tKind\n" + "".join(f"Simulated_{n}\t{'ab'[n > 11]}\n" for n in range(1, 13))
    pooled = study("regions", [*files, text(sheet, "samples")], group="kind")
    assert pooled.table("strata")["unit"].to_list() == ["a", "a"]
    assert "were left out: b" in pooled.summary["warnings"][0]


def test_only_what_was_sequenced_is_compared(study):
    variants, islands = inputs("regions", fold=1, mutations=4_000)
    table = frame(variants)
    on_one = study("regions", [text(table.filter(chrom="chr1")), islands])
    assert on_one.table("strata").filter(unit="Simulated_1")["bases"].sum() == simulating.LENGTH - 2
    first_halves = "".join(f"{name}\t0\t1000000\n" for name in simulating.CHROMOSOMES)
    files = [text(table.filter(pl.col("pos") <= 10**6)), text("chr1 0 500000", "regions")]
    sizes = study("regions", files).table("strata").filter(unit="Simulated_1")
    assert sizes["bases"].sum() == pytest.approx(3e6, rel=0.001)
    assert study("regions", [*files, text(first_halves, "assay")]).calls() == {}


def test_bins_are_of_equal_size_or_equal_range(study):
    variants = inputs("track", samples=2)[0]
    values = pl.Series("x", np.arange(simulating.TILES) ** 2)
    files = [variants, simulating.as_file("t.bedgraph", simulating.tiles(values), "track")]

    def shares(**options):
        bases = study("track", files, bins=4, **options).table("strata")["bases"][:4]
        return (bases / 6e6).to_list()

    assert shares() == pytest.approx([0.25] * 4, abs=0.005)
    assert shares(binning="ranges") == pytest.approx(np.diff(np.sqrt(np.arange(5) / 4)), abs=0.005)
    assert sum(shares(floor=299**2)) == pytest.approx(0.5, abs=0.005)


def test_a_gene_s_own_strand_is_the_untranscribed_one(study):
    table = frame(inputs("regions", fold=1, samples=1, mutations=6_000)[0])
    files = [text(table.filter(pl.col("ref") != "G")), text("chr1\t0\t2000000\tA\t0\t+\n", "genes")]
    forward = study("strand", files).table("types").filter(type="C>T").row(0, named=True)
    assert (forward["first"], forward["second"] > 300, forward["q"] < 1e-9) == (0, True, True)
    files[1] = text("chr1\t0\t2000000\tA\t0\t-\nchr1\t0\t1000000\tB\t0\t+\n", "genes")
    reverse = study("strand", files).table("types").filter(type="C>T").row(0, named=True)
    assert reverse["second"] == 0
    assert reverse["first"] == pytest.approx(forward["second"] / 2, rel=0.25)


def test_strand_bias_is_against_the_strand_s_own_bases(study):
    """The genes here are wherever the forward strand has more C than G."""
    bases = simulating.bases()[: simulating.LENGTH].reshape(-1, 20)
    starts = 20 * np.flatnonzero((bases == 1).sum(axis=1) > (bases == 2).sum(axis=1))
    genes = text("".join(f"chr1\t{at}\t{at + 20}\t+\n" for at in starts), "genes")
    result = study("strand", [inputs("regions", fold=1, samples=20)[0], genes])
    row = result.table("types").filter(type="C>A").row(0, named=True)
    assert row["second"] > 1.5 * row["first"]
    assert result.table("types")["q"].min() > 0.05
    assert result.calls() == {}


@pytest.mark.parametrize("signature", ["SBS1", "SBS5"])
def test_a_clock_s_rise_is_no_fall_of_the_others(study, signature):
    files = inputs("clonality", signature=signature, samples=20, mutations=3_000)
    assert study("clonality", files).calls() == {signature: 1}


def test_a_focus_of_kataegis_is_one_event(study):
    rng, (variants, genes, _) = np.random.default_rng(0), inputs("strand", fold=1, samples=1)
    on_forward = frame(genes, has_header=False)[:, 3].to_numpy() == "+"
    foci = np.zeros((2, simulating.TILES))
    foci[0, np.flatnonzero(on_forward)[[0, -1]]] = 120 * simulating.TILES
    more = simulating.cohort_file([simulating.substitutions({"SBS13": foci}, rng)])
    result = study("strand", [text(pl.concat([frame(variants), frame(more)])), genes])
    assert result.table().filter(signature="SBS13")["effect"].item() > 1
    assert result.calls() == {}
    assert result.table("types")["q"].min() > 0.05


def test_files_of_one_name_keep_their_folders_and_a_bad_one_fails_alone(study):
    beds = {"a/peaks.bed": "chr1 0 900000", "b/peaks.narrowPeak": "chr2 0 900000", "README": "Hi"}
    files = [text(content, "regions", name) for name, content in beds.items()]
    result = study("regions", [inputs("regions", samples=1)[0], *files])
    assert set(result.table()["comparison"]) == {"a/peaks", "b/peaks"}
    assert "Left out README" in result.summary["warnings"][0]


def test_the_binomial_rule():
    vaf, depth = np.array([0.31, 0.32, 0.9, 0.1, np.nan]), np.array([100, 100, 100, np.nan, 50])
    assert is_subclonal(vaf, depth, np.full(5, 0.8), 0.05).tolist() == [1, 0, 0, -1, -1]


def test_clonality_keeps_to_two_copies_and_says_what_it_lacks(study):
    variants, segments, sheet = inputs("clonality", samples=2)
    sizes = (
        study("clonality", [variants, segments, sheet]).table("strata").filter(unit="Simulated_1")
    )
    assert sizes["bases"].sum() == pytest.approx(2 * simulating.LENGTH, abs=10)
    assert sizes["mutations"][1] < sizes["mutations"][0]
    in_percent = text(frame(sheet).with_columns(pl.col("purity") * 100), "samples")
    again = study("clonality", [variants, segments, in_percent]).table("strata")
    assert again.filter(unit="Simulated_1").equals(sizes)
    assumed = study("clonality", [variants], purity=0.7, assume_diploid=True).table("strata")
    assert assumed.filter(unit="Simulated_1")["bases"].sum() > 2.9 * simulating.LENGTH
    for files, words in (
        ([variants, sheet], "no sample has copy-number segments"),
        ([variants, segments], "no sample has purity"),
        ([inputs("regions", samples=2)[0], segments, sheet], "no sample has read depths"),
    ):
        with pytest.raises(SigAtlasError, match=words):
            study("clonality", files)


def test_windows_are_matched_one_for_one():
    has_event = np.random.default_rng(0).random((9, 300)) < np.linspace(0, 1, 300)
    chosen = windows.match(has_event, np.random.default_rng(1))
    pairs = np.minimum(has_event.sum(axis=0), (~has_event).sum(axis=0)).tolist()
    assert (chosen & has_event).sum(axis=0).tolist() == pairs
    assert (chosen & ~has_event).sum(axis=0).tolist() == pairs


def test_cancer_types_are_weighted_by_their_inverse_variance():
    scaled, variances = np.array([[0.5, 1.5], [0.9, 1.1], [1, 1]]), np.array([0.04, 0.01, 0])
    means, error, p = windows.weighted_test(scaled, variances)
    assert means[1] == pytest.approx((25 * 1.5 + 100 * 1.1 + 100) / 225)
    assert (error, p) == pytest.approx((1 / 15, 0.0339), rel=0.01)


def test_rearrangements_count_at_both_ends_but_deletions_do_not(study):
    table = frame(inputs("windows", fold=4)[0])
    short = table.filter(pl.col("ref").str.len_chars() == 2)
    ends = short.with_columns(pl.col("chrom", "pos").shift(-1).over("sample").name.suffix("2"))
    ends = ends.drop_nulls().gather_every(2).filter(chrom=pl.col("chrom2"))
    bedpe = ends.select("sample", "chrom2", chrom1="chrom", start1="pos", start2="pos2")
    singles = text(table.filter(pl.col("ref").str.len_chars() == 1))
    inversions = text(bedpe.with_columns(svclass=pl.lit("inversion")), name="sv.bedpe")
    assert study("windows", [singles, inversions]).calls("comparison") == {
        ("SBS13", "rearrangements"): 1
    }
    with pytest.raises(SigAtlasError, match="no indel and no rearrangement"):
        study(
            "windows",
            [singles, text(bedpe.with_columns(svclass=pl.lit("deletion")), name="d.bedpe")],
        )


def test_a_measure_is_blind_to_the_other_signatures():
    profiles, rng = strata.signatures().profiles, np.random.default_rng(0)
    among = np.isin(strata.signatures().names, list(MIX))
    seen = measures(profiles, among, rng.uniform(0.1, 1, 96)) @ profiles.T
    assert np.diag(seen) == pytest.approx(1, abs=1e-6)
    assert seen[:, among] == pytest.approx(np.eye(len(among))[:, among], abs=1e-6)


def test_parts_are_downsampled_to_the_smallest_whatever_the_other_units():
    counts = np.random.default_rng(0).poisson([[[9], [1]], [[2], [0]]], (2, 2, 96))
    found = strata.downsampled(counts, 1, 3)
    assert (found[0].sum(axis=2) == counts[0, 1].sum()).all()
    assert found[1].sum(axis=2).tolist() == [[strata.FEWEST_MUTATIONS, 0]] * 3
    assert (found <= counts[:, None]).all()
    assert (strata.downsampled(counts[::-1], 1, 3)[::-1] == found).all()


@pytest.mark.parametrize(
    ("name", "more", "options", "error", "words"),
    [
        ("regions", [], {}, OptionError, "BED files as the regions option"),
        ("regions", [], {"regions": "exons.bed"}, OptionError, "is not a file"),
        ("regions", [text("chr9 1 500", "regions")], {}, InputError, "none of its regions"),
        ("track", [], {"track": "/etc/passwd"}, OptionError, "neither mcf7 nor a file"),
        ("track", [], {"assay": "exome"}, OptionError, "regions that were captured"),
        ("track", [], {"group": "ward"}, OptionError, "no sample sheet has the column ward"),
        ("track", [text("chr1 0 9000 1", "track")], {}, InputError, "no two different values"),
        ("strand", [], {}, OptionError, "genes option"),
        ("windows", [], {}, SigAtlasError, "Give several"),
    ],
)
def test_what_cannot_be_studied_says_why(study, name, more, options, error, words):
    with pytest.raises(error, match=words):
        study(name, [inputs("regions", samples=1)[0], *more], **options)


def test_a_catalogue_has_no_positions(study):
    with pytest.raises(SigAtlasError, match="needs each mutation's position"):
        study("track", [InputFile.at(EXAMPLE_CATALOGUE)])
