"""HRDetect on simulated whole genomes, on all cores. No peer's licence lets it be run here."""

import os
from functools import partial

from benchmarks.interfaces import medians, through_cli, through_server
from benchmarks.tables import bedpe
from benchmarks.timing import median_seconds, shown
from sigatlas.analysis import local
from sigatlas.analysis.kinds import HRDETECT
from sigatlas.analysis.steps import Job
from sigatlas.files import InputFile
from sigatlas.hrdetect.simulating import Simulator, as_files
from sigatlas.reference.bundled import Bundled
from sigatlas.tables import frame_tsv
from sigatlas_app.settings import Settings
from tests.support.server import Server

OPTIONS = {"kind": "hrdetect", "organ": "Breast"}


def _raw_files(bench, simulated, tumours):
    """8,000 SNVs with a tumour and a normal, 800 indels, 300 rearrangements and 66 segments."""
    sources = {
        "snv.vcf.gz": bench.vcf(8_000, True, True),
        "indel.vcf": bench.vcf(800, indels=True),
        "bedpe": bedpe(bench.folder, 300),
        "cn.tsv": bench.save("cn.tsv", frame_tsv(simulated.segments.drop("sample"))),
    }
    return [
        bench.save(f"P{n}.{ending}", path.read_bytes())
        for n in range(tumours)
        for ending, path in sources.items()
    ]


def rows(bench):
    yield ["Input", "Library", "CLI", "CLI's peak memory", "REST", "Page"]
    simulator = Simulator(0)
    cohort = [simulator.tumour(f"T{n}", "Breast", n % 2) for n in range(1_000)]
    raw = _raw_files(bench, cohort[1], 1_000)
    catalogues = [bench.save(each.name, each.open().read()) for each in as_files(cohort)]
    genomes = Settings(**bench.settings).genomes()

    def in_process(paths):
        job = Job(
            HRDETECT.options.parse({"organ": "Breast"}),
            [*map(InputFile.at, paths)],
            genomes,
            Bundled(),
        )
        local.run(HRDETECT, job)

    os.sync()
    with Server(bench.settings, bench.folder / "log") as server:
        rest = partial(through_server, server.client, options=OPTIONS)
        for _ in range(20):  # until every slot is warm
            rest(raw[:4])
        for title, paths, repeats in (
            ("One tumour's four files", raw[:4], 9),
            ("1,000 tumours' 4,000 files", raw, 1),
            ("1,000 tumours' catalogues and segments", catalogues, 3),
        ):
            served, page = medians(partial(rest, paths), repeats)
            cli, peak = medians(partial(through_cli, bench, paths, OPTIONS), repeats)
            library = median_seconds(partial(in_process, paths), repeats) if repeats > 1 else None
            yield [
                title,
                *map(shown, (library, cli)),
                f"{peak / 1e6:,.0f} MB",
                *map(shown, (served, page)),
            ]
