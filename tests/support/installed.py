"""Run the main job with an installed copy: `python -m tests.support.installed PATH/TO/sigatlas`."""

import subprocess
import sys
import tempfile
from pathlib import Path

from sigatlas.reference.examples import EXAMPLE_GENOME, EXAMPLE_VCF
from tests.support.server import Server, environment, result_files, result_of

with tempfile.TemporaryDirectory() as scratch:
    folder, program = Path(scratch), [sys.argv[1]]
    settings = {"home": folder / "home", "mirror": folder / "empty-mirror"}
    with Server(settings, folder / "log", program=program) as server:
        state = result_of(server.client, server.client.post("/api/v1/examples/vcf"))
        files = result_files(server.client, state)
        assert "Of 2,787" in server.client.get(f"/analyses/{state['id']}").text
        for path in (
            "/static/site.css",
            "/static/plotly/plotly.min.js",
            "/static/swagger/swagger-ui.css",
        ):
            assert server.client.get(path).status_code == 200
    line = [
        "fit",
        EXAMPLE_VCF,
        "--genome",
        EXAMPLE_GENOME,
        "--organ",
        "Breast",
        "--out",
        "out",
    ]
    subprocess.run([*program, *line], cwd=folder, env=environment(settings), check=True)
    assert {path.name: path.read_bytes() for path in (folder / "out").iterdir()} == files
    made = ["signet", "generate", "--count", "3", "--out", "made"]
    for line in (made, ["fit", "made/catalogue.sbs96.tsv", "--method", "signet", "--out", "out"]):
        subprocess.run([*program, *line], cwd=folder, env=environment(settings), check=True)
    assert (folder / "out/presence.tsv").exists()
