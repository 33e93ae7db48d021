"""A kind's options as the fields of a form."""

from dataclasses import dataclass
from typing import Any

from sigatlas.analysis.kinds import CATALOGUE, GENERATE, HRDETECT, Kind
from sigatlas.channels import CLASSES
from sigatlas.options import FLAT
from sigatlas.reference.bundled import organs
from sigatlas_app.store import Store
from sigatlas_app.store.private_sets import WithPrivate

_UPLOADS = {
    "samples": (
        "Sample sheet",
        "A table of each file's sample, and each sample's organ and groups.",
    ),
    "features": (
        "Table of features",
        "A sample column, and any of del.mh.prop, SNV3, SV3, SV5, hrd and SNV8.",
    ),
    "signatures": ("Your own signatures", "A table with labelled channels, in place of the set."),
    "priors": ("Your own priors", "A table with signature and probability columns."),
    "assay": ("Regions", "A BED file of what was sequenced, in place of the assay."),
}


@dataclass(frozen=True)
class Field:
    name: str
    schema: dict[str, Any]
    """The option's JSON schema, with its title, description and bounds."""
    value: Any
    choices: dict[str, str]
    """Each value's words, for a menu."""
    upload: tuple[str, str] | None
    """For an option that also takes a file, that input's label and help."""


def fields(
    store: Store, kind: Kind, values: dict[str, Any] | None = None, workspace: int | None = None
) -> dict[str, Field]:
    sets = WithPrivate(store, workspace).sets()
    genomes = {
        each.name: each.name + ("" if each.installed else " (downloads on first use)")
        for each in store.genomes().available()
    }
    menus = {
        "genome": {"": "Detect", **genomes},
        "organ": {"": "Unknown or other", **{each.name: each.title for each in organs()}},
        "type": {"": "All that the files hold"} if kind is CATALOGUE else {},
        "strands": {"": "Not stated", "standard": "Standard", "brass": "BRASS"},
        "assay": {"genome": "Whole genome", "exome": "Exome"},
        "method": {
            "auto": "The best for these samples",
            "sparse": "Sparse, with probabilities",
            "signet": "SigNet, for few mutations",
            "bootstrap": "Bootstrap (Signal, 2020)",
            "fitms": "FitMS (Signal, 2022)",
        },
        "priors": {"": "The organ's prevalences", FLAT: "Flat"},
        "signatures": {"": "Default", **{each.id: each.title for each in sets}},
        "objective": {"kl": "KL divergence", "frobenius": "Frobenius", "nsnmf": "Non-smooth NMF"},
        "clustering": {"matching": "With matching", "hierarchical": "Hierarchical", "pam": "PAM"},
    }
    menus["type"] |= {key: f"{each}: {each.description}" for key, each in CLASSES.items()}
    if kind is HRDETECT:
        menus["assay"]["exome"] = "Exome or panel (cannot be scored)"
    if kind is GENERATE:
        menus["organ"][""] = "A mix of all"
    found = {}
    for name, schema in kind.options.model_json_schema()["properties"].items():
        value = (values or {}).get(name, schema.get("default"))
        choices = menus.get(name) or {choice: choice for choice in schema.get("enum", ())}
        if choices and value:
            choices.setdefault(value, value)
        # Only the operator may upload a network, and does so over REST.
        if name != "model":
            plain = schema | schema.get("anyOf", [{}])[0]
            upload = _UPLOADS[name] if name in kind.file_options else None
            found[name] = Field(name, plain, value, choices, upload)
    return found
