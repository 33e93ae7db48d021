"""Whatever a user names, the name stays text: in pages, figures, headers, file names and tables."""

import csv
import gzip
import io
import json
import re
import tarfile
import zipfile

import pytest

from sigatlas.analysis.kinds import KINDS, STUDY_KINDS
from sigatlas.hrdetect.simulating import Simulator, as_files
from sigatlas.reference.examples import SIMULATED_GENOME
from sigatlas.studies import scenarios
from tests.support import simulated
from tests.support.crawling import _FIGURE
from tests.support.opening import open_all
from tests.support.routes import on_one_stack
from tests.support.simulated import catalogue_text, record, tsv, vcf

# Each has "evil" in it, and is short enough to be a whole tick label.
NAMES = [
    "<evil>a", "</script><evil>", '" evil="b', "=evil(1)", "+evil", "-evil", "@evil", "$evil$",
    "../evil", "^evil.*$", "évil%{x}\\",
]  # fmt: skip
TITLE = '=<evil>$x$"\r\nEvil: ../é'
COHORT = ("=<evil>.tsv", catalogue_text(simulated.tumours(len(NAMES)), NAMES))
OWN = catalogue_text(simulated.signatures().profiles[:4], ["<evil>s", "=evil(1)s", "$s$", "@evil"])
SHEET = tsv([["sample", "=<evil>$h$"], *zip(NAMES, NAMES[:4:3] * 6, strict=False)])
CALLS = vcf([record(position) for position in range(20, 2_000, 10)])


def _hrdetect():
    simulator = Simulator(seed=0)
    files = as_files([simulator.tumour(name, "Breast", 1) for name in NAMES[:4]])
    return [("files", (each.name, each.open().read())) for each in files]


def _study(name):
    """Its simulated inputs, with other names for its samples, signatures, genes and groups."""
    kind = STUDY_KINDS[name]

    def renamed(text):
        return re.sub(r"\b(Simulated_|SET_|SBS13|DRIVER|POLQ|score|Lung)", r"=<evil>$x$\1", text)

    fields = {"trait": {"trait": "score"}, "expression": {"gene": "POLQ"}}.get(name, {})
    fields = {option: renamed(value) for option, value in fields.items()} | {"kind": kind.name}
    fields |= {} if kind.reads_activities else {"genome": SIMULATED_GENOME}
    fields |= {"window": 50_000} if name == "windows" else {}
    files = scenarios.inputs(name, samples=60 if kind.reads_activities else 3)
    texts = ((each, renamed(each.open().read().decode())) for each in files)
    return fields, [(each.role, (f"=<evil>$f${each.name}", text)) for each, text in texts]


_COHORT, _SHEET = ("files", COHORT), ("samples", ("<evil>.tsv", SHEET))
_OWN = ("signatures", ("=<evil>$s$.tsv", OWN))
_BAD = ("files", ("=<evil>", "?"))
_VCFS = [("files", (f"{name}.vcf", CALLS)) for name in NAMES[:8:3]]
CASES = [
    ({"kind": "fit", "method": "bootstrap", "bootstraps": 10}, [_COHORT, _SHEET, _OWN]),
    ({"kind": "fit", "genome": "toy", "per_mutation": True}, [*_VCFS, _OWN]),
    (
        {"kind": "catalogue", "genome": "toy"},
        [_COHORT, _SHEET, *_VCFS, _BAD],
    ),
    ({"kind": "hrdetect", "organ": "Breast", "bootstraps": 10}, _hrdetect()),
    (
        {"kind": "extract", "ranks": "3", "runs": 1, "bootstraps": 2, "fixed": "=evil(1)s"},
        [_COHORT, _OWN],
    ),
    ({"kind": "generate", "count": 2}, []),
    *map(_study, STUDY_KINDS),
]


def labels(value):
    """Every text of a figure but its `customdata`, which is a link's target and is never drawn."""
    if isinstance(value, dict):
        value = [each for key, each in value.items() if key != "customdata"]
    if isinstance(value, list):
        return [text for each in value for text in labels(each)]
    return [value] if isinstance(value, str) else []


def check_page(text):
    assert not re.search('(?i)<evil|" evil=', text)
    drawn = [label for figure in _FIGURE.findall(text) for label in labels(json.loads(figure))]
    assert [label for label in drawn if re.search(r"(?i)<evil|</script|\$", label)] == []


def check_file(name, content):
    assert re.fullmatch(r"\w[\w.-]*", name, re.ASCII)
    if name.endswith(".html"):
        check_page(content.decode())
    elif name.endswith((".tsv", ".tsv.gz")):
        text = (gzip.decompress(content) if name.endswith(".gz") else content).decode()
        rows = list(csv.reader(io.StringIO(text), delimiter="\t", strict=True))
        assert len({len(row) for row in rows}) == 1, name
        assert [c for row in rows for c in row if re.match(r"(?i)\s*[-=+@].*evil", c)] == [], name


def test_every_kind_has_a_case():
    users = {name for name, kind in KINDS.items() if not kind.operator_page}
    assert {fields["kind"] for fields, _ in CASES} == users


@on_one_stack
@pytest.mark.parametrize(("fields", "files"), CASES, ids=[each["kind"] for each, _ in CASES])
def test_names_stay_text(client, work, fields, files):
    accepted = client.post("/api/v1/analyses", data=fields | {"name": TITLE}, files=files)
    assert accepted.status_code == 202, accepted.text
    work()
    state = client.get(accepted.headers["Location"]).json()
    assert state["status"] == "done", state["error"]
    if fields["kind"] == "extract":
        client.post(f"{accepted.headers['Location']}/signature-set").raise_for_status()
    lists = [(path, client.get(path)) for path in ("/analyses", "/analyse", "/extract/sets")]
    for path, response in [*open_all(client, state, len(NAMES)), *lists]:
        saved = response.headers.get("content-disposition")
        if not saved:
            if "html" in response.headers["content-type"]:
                check_page(response.text)
                assert "evil" in response.text or path == "/extract/sets"
            continue
        assert re.fullmatch(r"attachment; filename(=\"[\w.~-]+\"|\*=UTF-8''[\w.~%-]+)", saved)
        assert "%2F" not in saved
        if path.endswith(".zip"):
            archive = zipfile.ZipFile(io.BytesIO(response.content))
            for name in archive.namelist():
                check_file(name, archive.read(name))
        elif "/inputs/" not in path:
            check_file(path.partition("?")[0].rpartition("/")[2], response.content)


def test_an_error_that_quotes_odd_bytes_is_stored(analyse):
    """PostgreSQL takes no NUL, and JSON no name that is not UTF-8."""
    twice = COHORT[1] + "A[C>A]A\0" + "\t1" * len(NAMES) + "\n"
    assert "appears twice" in analyse(("x.tsv", twice))["error"]
    link = tarfile.TarInfo("caf\udce9")
    link.type = tarfile.SYMTYPE
    assert "caf is a link" in analyse(("x.tar", link.tobuf() + bytes(1024)))["error"]
