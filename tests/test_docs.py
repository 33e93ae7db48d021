import re

import pytest

from sigatlas.analysis.kinds import CATALOGUE, FIT, GENERATE, HRDETECT
from sigatlas.options import GenerateOptions, TrainOptions
from sigatlas.reading.receipt import Outcome
from sigatlas.reference.packs import known_packs
from sigatlas_app.settings import Settings


def flags(options):
    return [f"--{name.replace('_', '-')}" for name in options]


@pytest.mark.parametrize(
    ("page", "names"),
    [
        ("deployment", [f"SIGATLAS_{name.upper()}" for name in Settings.model_fields]),
        ("cli", flags(FIT.options.model_fields)),
        ("fitting", [name.replace("*", "<type>") for name in FIT.results]),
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
        ("packs", [pack.name for pack in known_packs()]),
        ("receipt", [outcome.name for outcome in Outcome]),
    ],
)
def test_every_name_is_documented(pytestconfig, page, names):
    text = (pytestconfig.rootpath / f"docs/{page}.md").read_text()
    assert [name for name in names if f"`{name}`" not in text] == []


def test_the_python_example_runs(pytestconfig, monkeypatch, capsys, tmp_path):
    monkeypatch.chdir(pytestconfig.rootpath)
    monkeypatch.setenv("SIGATLAS_HOME", str(tmp_path))
    text = (pytestconfig.rootpath / "docs/cli.md").read_text()
    exec(re.search(r"```python\n(.*?)```", text, re.S)[1], {})
    assert capsys.readouterr().out == "(21, 11)\n(21, 72)\n"
