"""Mixed formats, archives, folders and sample sheets, through REST, the pages and the command."""

import gzip
import json

import pytest

from tests.core.test_batches import INDELS, SEGMENTS, SNVS, SVS
from tests.support import simulated
from tests.support.server import result_files, sigatlas
from tests.support.simulated import table, zipped

TUMOUR = {"P1.snv.vcf": SNVS, "P1.indel.vcf": INDELS, "P1.bedpe": SVS, "P1.ascat.tsv": SEGMENTS}


def test_an_archive_and_a_sheet_over_rest(client, analyse, work):
    sheet = ("samples", ("sheet.csv", "sample,organ,arm\nP1,Breast,<b>\nP2,Lung,\n"))
    state = analyse(
        ("x.zip", zipped(TUMOUR)),
        ("P2/calls.vcf", SNVS),
        extra=[sheet],
        genome="toy",
        method="bootstrap",
    )
    files = result_files(client, state)
    assert table(files["samples.tsv"])["sample"].to_list() == ["P1", "P2"]

    named = ("samples", ("sheet.csv", "sample,file,organ\nP1,,Breast\nP2,calls.vcf,Lung\n"))
    path = client.post(f"/api/v1/analyses/{state['id']}/rerun", files=[named]).headers["Location"]
    work()
    fitted = table(result_files(client, client.get(path).json())["unfiltered.tsv"])
    used = [{k.split("_")[0] for k, v in row.items() if v} for row in fitted[:, 1:].to_dicts()]
    assert used == [{"Breast"}, {"Lung"}]


def test_every_class_is_shown_with_its_receipt(client, analyse):
    given = TUMOUR | {"P2.vcf": SNVS.replace("PASS", "low", 1)}
    state = analyse(*given.items(), kind="catalogue", genome="toy")
    assert "P1.snv.vcf, P1.indel.vcf" in client.get(f"/analyses/{state['id']}").text
    page = client.get(f"/analyses/{state['id']}?sample=P1").text
    assert [f'"catalogue-{name}"' in page for name in ("sbs96", "id83", "sv32")] == [True] * 3
    response = client.get(f"/api/v1/analyses/{state['id']}/files/left_out.tsv.gz")
    assert table(gzip.decompress(response.content)).rows() == [("P2.vcf", "P2", 3, "filter:low")]


@pytest.mark.parametrize("names", [["a.tsv"], ["a.tsv", "b.tsv"]])
def test_segments_alone_have_a_page(client, analyse, names):
    state = analyse(*((name, SEGMENTS) for name in names), kind="catalogue")
    assert "segments.tsv" in client.get(f"/analyses/{state['id']}").text
    assert "ASCAT copy-number" in client.get(f"/analyses/{state['id']}?sample=a").text


@pytest.mark.parametrize(("class_id", "total"), [("id83", 10), ("sv32", 1), ("dbs78", 0)])
def test_each_class_is_fitted_and_drawn(client, analyse, class_id, total):
    state = analyse(*TUMOUR.items(), genome="toy", type=class_id)
    assert table(result_files(client, state)["diagnostics.tsv"])["mutations"].to_list() == [total]
    assert ('data-name="model"' in client.get(f"/analyses/{state['id']}").text) == bool(total)


def test_a_folder_of_many_files_on_the_command_line(new_settings, tmp_path):
    """So many that other processes read them."""
    (tmp_path / "toy.fa").write_text(simulated.fasta())
    (tmp_path / "calls").mkdir()
    for n in range(800):
        (tmp_path / f"calls/T{n:03}.vcf").write_text("?" if n == 700 else SNVS)
    line = ["catalogue", "calls", "--genome", "toy.fa", "--out", "calls/out"]
    for _ in range(2):  # The second run passes over the results of the first.
        done = sigatlas(new_settings(), *line, cwd=tmp_path)
        assert done.stdout.startswith("31,960 sbs96, 0 dbs78, 0 id83 in 799 samples")
    warnings = json.loads((tmp_path / "calls/out/result.json").read_text())["warnings"]
    assert warnings[1].startswith("calls/T700.vcf: this is neither")
