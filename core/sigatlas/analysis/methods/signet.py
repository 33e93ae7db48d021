"""`--method signet`."""

from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import version
from typing import Any, Literal

import polars as pl
from pydantic import Field

from sigatlas.analysis.detail import Exposure, SampleDetail, SampleReport
from sigatlas.analysis.methods import Samples
from sigatlas.analysis.steps import Job
from sigatlas.errors import OptionError, listed
from sigatlas.fitting.choosing import Organs
from sigatlas.fitting.fit import Fit
from sigatlas.options import FitOptions, GenerateOptions
from sigatlas.signatures import SignatureSet
from sigatlas.signet.networks import Network, Role, load_network
from sigatlas.signet.refitter import SignetFit, fit_signet
from sigatlas.tables import rounded

FRAMES: dict[str, str] = {}
UNFAMILIAR = (
    "Unlike the tumours that SigNet was trained on, which may mean a rare process, an artefact or "
    "the wrong assay"
)


def network_of(job: Job[FitOptions | GenerateOptions], role: Role) -> Network:
    file = job.option_file("model")
    if job.options.model and not file:
        raise OptionError(f"model: {listed([job.options.model])} is not a file. Give a {role}.onnx")
    return load_network(role, file)


def provenance(network: Network) -> dict[str, Any]:
    return {"name": network.name, "sha256": network.sha256, "onnxruntime": version("onnxruntime")}


def choose(job: Job[FitOptions], organs: Organs) -> tuple[SignatureSet, list[str]]:
    options, network = job.options, network_of(job, "refitter")
    own = network.signatures
    is_other = (options.signatures or own.info.id).lower() != own.info.id.lower()
    if options.type != own.type.id or options.subset or is_other:
        raise OptionError(
            f"SigNet's network fits all the {own.type.id} signatures of {own.info.id}, and no "
            "others. Leave out the signatures, subset and type options, use the sparse "
            "method, or train a network with: sigatlas signet train"
        )
    notes = []
    if known := [organ for organ in organs.distinct if network.organ_code(organ)]:
        whose = f"{known[0]} tumours" if len(set(organs.each)) == 1 else "each sample's organ"
        notes.append(f"The network expected the signatures of {whose}.")
    if unknown := [organ for organ in organs.distinct if organ not in known]:
        notes.append(
            f"The network saw too few {listed(unknown)} tumours, so the organ changed nothing."
        )
    return own, notes


def per_second(options: FitOptions, signatures: SignatureSet) -> int:
    return 5_000  # A sixth of the network's rate, as some samples fall back to the likelihood.


def eligible(job: Job[FitOptions], signatures: SignatureSet, organs: list[str | None]) -> None:
    return None


def fit(job: Job[FitOptions], samples: Samples) -> SignetFit:
    return fit_signet(
        samples.catalogue,
        job.options,
        factors=samples.factors,
        organs=samples.organs,
        network=network_of(job, "refitter"),
        progress=job.progress,
    )


def restore(options: FitOptions, **fields: Any) -> SignetFit:
    return SignetFit(**fields)


def tables(fit: SignetFit) -> dict[str, bytes]:
    return {"weights.tsv": fit.weights_tsv(), "presence.tsv": fit.to_tsv(fit.presence)}


def diagnostics(fit: SignetFit) -> dict[str, pl.Series]:
    return {
        "familiarity": pl.Series(rounded(fit.familiarity)),
        "unfamiliar": pl.Series(fit.is_unfamiliar),
        "by_likelihood": pl.Series(fit.by_likelihood),
    }


def warnings(fit: Fit, diagnostics: pl.DataFrame) -> list[str]:
    unfamiliar = fit.samples_where(diagnostics["unfamiliar"].to_numpy())
    return [f"{UNFAMILIAR}: {listed(unfamiliar)}."] if unfamiliar else []


def summary(job: Job[FitOptions]) -> dict[str, Any]:
    return {"network": provenance(network_of(job, "refitter"))}


class SignetExposure(Exposure):
    presence: float | None = Field(description="The probability of a share over 1%.")


class SignetReport(SampleReport):
    method: Literal["signet"] = "signet"
    familiarity: float | None
    unfamiliar: bool
    by_likelihood: bool
    exposures: list[SignetExposure]


@dataclass(frozen=True)
class SignetDetail(SampleDetail):
    fit: SignetFit

    @cached_property
    def report(self) -> SignetReport:
        return SignetReport(
            **self._report(presence=self.fit.presence),
            familiarity=self._number(self.fit.familiarity),
            unfamiliar=self.fit.is_unfamiliar[self.row].item(),
            by_likelihood=self.fit.by_likelihood[self.row].item(),
        )


detail = SignetDetail
