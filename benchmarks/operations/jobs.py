"""A seeded mix of analyses, of every kind that a visitor can start."""

import gzip
import random
from dataclasses import dataclass, field
from functools import cache

from sigatlas.reference.examples import EXAMPLE_VCF, EXAMPLES
from tests.support import simulated

ANALYSES = "/api/v1/analyses"
ACTIVE = ("queued", "running")


@dataclass(frozen=True)
class Job:
    files: dict[str, bytes | str]
    fields: dict[str, object] = field(default_factory=dict)

    def submit(self, client, **more):
        parts = [("files", each) for each in self.files.items()]
        return client.post(ANALYSES, files=parts, data=self.fields | more)


def _vcf(seed):
    """Nine in ten of the example's records."""
    rng, lines = random.Random(seed), EXAMPLE_VCF.read_text().splitlines(keepends=True)
    return "".join(line for line in lines if line[0] == "#" or rng.random() < 0.9).encode()


def cohort(samples, seed=0, **fields):
    return Job({"cohort.tsv": simulated.catalogue_text(simulated.tumours(samples, seed))}, fields)


def tumour(seed):
    return Job({"tumour.vcf.gz": gzip.compress(_vcf(seed), mtime=0)}, EXAMPLES["vcf"].options)


def _few(seed):
    method = ("auto", "bootstrap", "sparse", "signet")[seed % 4]
    return cohort(1 + seed % 5, seed, method=method, organ="Breast")


def _archive(seed):
    files = {f"T{n}.vcf": _vcf(seed + n) for n in range(4)}
    fields = {"kind": "catalogue", "genome": EXAMPLES["vcf"].options["genome"]}
    return Job({"calls.zip": simulated.zipped(files)}, fields)


def _chunked(seed):
    return cohort(101 + seed % 60, seed, organ="Breast")


def _extraction(seed):
    return cohort(30, seed, kind="extract", ranks="2-4", bootstraps=4, runs=5)


@cache
def _hrdetect_files():
    return {file.name: file.open().read() for file in EXAMPLES["hrdetect"].inputs()}


def _hrdetect(seed):
    return Job(_hrdetect_files(), {"kind": "hrdetect", "seed": seed})


def _generated(seed):
    return Job({}, {"kind": "generate", "seed": seed})


def _unreadable(seed):
    return Job({"notes.txt": f"Neither variants nor counts: {seed}\n"})


_KINDS = [_chunked, _extraction, _hrdetect, _archive, _generated, _unreadable, _few, tumour]
_ROUND = [*_KINDS, _chunked, _archive, *[_few] * 3, *[tumour] * 7]


def mix(count, seed):
    rng = random.Random(seed)
    jobs = [_ROUND[at % len(_ROUND)](rng.randrange(10**6)) for at in range(count)]
    rng.shuffle(jobs)
    return jobs


def small_mix(count):
    """What most visitors upload."""
    return [(tumour, _few, tumour, _archive, tumour)[seed % 5](seed) for seed in range(count)]
