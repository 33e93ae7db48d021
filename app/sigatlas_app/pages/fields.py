"""A kind's options as the fields of a form."""

from dataclasses import dataclass
from typing import Any

from sigatlas.analysis.kinds import CATALOGUE, GENERATE, HRDETECT, SEVERAL_FILES, Kind
from sigatlas.channels import CLASSES
from sigatlas.options import FLAT
from sigatlas.reference.bundled import organs
from sigatlas.studies.options import BUNDLED_TRACK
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
    "track": ("Your own track", "A bedGraph, in place of the bundled one."),
    "replication": ("Your own replication times", "A bedGraph, in place of the bundled one."),
}
_MAIN = ("count", "organ", "method", "type", "ranks", "signatures", "fixed", "genome", "mutations")
_BUNDLED_TIMING = {BUNDLED_TRACK: "Replication time in MCF-7 (GRCh37)"}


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
    is_main: bool
    is_main_upload: bool

    @property
    def is_file_only(self) -> bool:
        return bool(self.upload) and not self.choices

    @property
    def takes_several(self) -> bool:
        return self.name in SEVERAL_FILES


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
        "track": _BUNDLED_TIMING.copy(),
        "replication": {"": "No correction", **_BUNDLED_TIMING},
        "objective": {"kl": "KL divergence", "frobenius": "Frobenius", "nsnmf": "Non-smooth NMF"},
        "clustering": {"matching": "With matching", "hierarchical": "Hierarchical", "pam": "PAM"},
    }
    menus["type"] |= {key: f"{each}: {each.description}" for key, each in CLASSES.items()}
    if kind is HRDETECT:
        menus["assay"]["exome"] = "Exome or panel (cannot be scored)"
    if kind is GENERATE:
        menus["organ"][""] = "A mix of all"
    if kind.study:
        del menus["assay"]["exome"]
    found, properties = {}, kind.options.model_json_schema()["properties"]
    main = kind.study.main_options if kind.study else _MAIN
    for name in dict.fromkeys([*(each for each in main if each in properties), *properties]):
        schema = properties[name]
        value = (values or {}).get(name, schema.get("default"))
        choices = menus.get(name) or {choice: choice for choice in schema.get("enum", ())}
        if choices and value:
            choices.setdefault(value, value)
        # Only the operator may upload a network, and does so over REST.
        if name != "model":
            plain = schema | schema.get("anyOf", [{}])[0]
            upload, own = None, (schema["title"], schema["description"])
            if name in kind.file_options:
                upload = own if kind.study and not choices else _UPLOADS[name]
            is_main = name in main
            is_main_upload = bool(is_main and upload and kind.study)
            found[name] = Field(name, plain, value, choices, upload, is_main, is_main_upload)
    return found
