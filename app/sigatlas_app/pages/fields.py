"""A kind's options as the fields of a form."""

from dataclasses import dataclass
from typing import Any

from sigatlas.analysis.kinds import Kind
from sigatlas.reference.bundled import organs
from sigatlas_app.store import Store


@dataclass(frozen=True)
class Field:
    name: str
    schema: dict[str, Any]
    """The option's JSON schema, with its title, description and bounds."""
    value: Any
    choices: dict[str, str]
    """Each value's words, for a menu."""
    takes_file: bool


def fields(store: Store, kind: Kind, values: dict[str, Any] | None = None) -> dict[str, Field]:
    genomes = {
        each.name: each.name + ("" if each.installed else " (downloads on first use)")
        for each in store.genomes().available()
    }
    menus = {
        "genome": {"": "Detect", **genomes},
        "organ": {"": "Unknown or other", **{each.name: each.title for each in organs()}},
        "signatures": {"": "Default", **{each.id: each.title for each in store.signatures.sets()}},
    }
    found = {}
    for name, schema in kind.options.model_json_schema()["properties"].items():
        value = (values or {}).get(name, schema.get("default"))
        choices = menus.get(name) or {choice: choice for choice in schema.get("enum", ())}
        if choices and value:
            choices.setdefault(value, value)
        # A constant leaves nothing to choose.
        if "const" not in schema:
            found[name] = Field(name, schema, value, choices, name in kind.file_options)
    return found
