import json
import re
import shutil
import subprocess
import sys

import pytest

from sigatlas.analysis.kinds import CATALOGUE, FIT, GENERATE, HRDETECT, STUDY_KINDS
from sigatlas.options import GenerateOptions, TrainOptions
from sigatlas.reading.receipt import Outcome
from sigatlas.reference.examples import EXAMPLE_CATALOGUE
from sigatlas.reference.packs import known_packs
from sigatlas_app.settings import Settings

_STARS = {"expos": "<method>", "annot": "<name>"}


def flags(options):
    return [f"--{name.replace('_', '-')}" for name in options]


@pytest.mark.parametrize(
    ("page", "names"),
    [
        ("deployment", [f"SIGATLAS_{name.upper()}" for name in Settings.model_fields]),
        ("cli", flags(FIT.options.model_fields)),
        ("fitting", [name.replace("*", _STARS.get(name[:5], "<type>")) for name in FIT.results]),
        (
            "signet",
            flags(GenerateOptions.model_fields | TrainOptions.model_fields),
        ),
        ("signet", [name.replace("*", "<type>") for name in GENERATE.results]),
        ("hrdetect", HRDETECT.results.keys() - CATALOGUE.results.keys()),
        (
            "hrdetect",
            flags(HRDETECT.options.model_fields.keys() - CATALOGUE.options.model_fields.keys()),
        ),
        *(
            ("studies", [*flags(own), *kind.study.results])
            for kind in STUDY_KINDS.values()
            for own in [kind.options.model_fields.keys() - CATALOGUE.options.model_fields.keys()]
        ),
        ("packs", [pack.name for pack in known_packs()]),
        ("receipt", [outcome.name for outcome in Outcome]),
    ],
)
def test_every_name_is_documented(pytestconfig, page, names):
    text = (pytestconfig.rootpath / f"docs/{page}.md").read_text()
    assert [name for name in names if f"`{name}`" not in text] == []


def test_the_notebook_runs_and_shows_what_it_prints(pytestconfig, monkeypatch, capsys, tmp_path):
    monkeypatch.chdir(pytestconfig.rootpath / "docs")
    monkeypatch.setenv("SIGATLAS_HOME", str(tmp_path))
    cells = json.loads((pytestconfig.rootpath / "docs/library.ipynb").read_bytes())["cells"]
    names, shown = {}, ""
    for cell in (each for each in cells if each["cell_type"] == "code"):
        exec("".join(cell["source"]), names)
        shown += "".join(line for output in cell["outputs"] for line in output["text"])
    # Another kind of processor may give other digits.
    assert capsys.readouterr().out.splitlines()[:2] == shown.splitlines()[:2]
    assert names["fit"].weights[1, names["signatures"].index("SBS3")] > 0.3


@pytest.mark.parametrize(
    ("language", "program"), [("sh", "bash"), ("python", sys.executable), ("r", "Rscript")]
)
def test_each_client_fetches_the_same_result(pytestconfig, server, tmp_path, language, program):
    if not all(map(shutil.which, [program, *["curl", "jq"] * (language == "sh")])):
        pytest.skip(f"the {language} example's programs are not installed")
    text = (pytestconfig.rootpath / "docs/clients.md").read_text()
    code = re.search(rf"```{language}\n(.*?)```", text, re.S)[1]
    (tmp_path / "job").write_text(code.replace("http://127.0.0.1:8000", server.url.rstrip("/")))
    shutil.copy(EXAMPLE_CATALOGUE, tmp_path)
    run = subprocess.run([program, "job"], cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    assert re.search("Breast_A.*PD4199a", run.stdout, re.S)
    assert (tmp_path / "results.zip").read_bytes().startswith(b"PK")
