"""An analysis's form: its fields and files, and its OpenAPI schema."""

import re
from collections.abc import AsyncIterator
from contextlib import nullcontext
from dataclasses import dataclass, field
from typing import Annotated, Any, BinaryIO, cast

from fastapi import Depends, HTTPException, Request
from starlette.datastructures import UploadFile
from starlette.types import Message

from sigatlas import limits
from sigatlas.analysis.kinds import ABOUT_FILES, FIT, KINDS
from sigatlas.errors import OptionError
from sigatlas.files import DATA, InputFile
from sigatlas.names import relative, tidy

_FORM_TYPES = ("multipart/form-data", "application/x-www-form-urlencoded")


@dataclass
class Form:
    fields: dict[str, str] = field(default_factory=dict)
    files: list[InputFile] = field(default_factory=list)


def _input_file(role: str, upload: UploadFile) -> InputFile:
    def reopen() -> BinaryIO:
        upload.file.seek(0)
        return cast(BinaryIO, nullcontext(upload.file))  # The form closes it.

    path = upload.filename or ""
    # A file from a dropped folder has its place in it. A whole path tells of the sender's machine.
    is_relative = role == DATA and not re.search(r"^[/~]|[\\:]|\.\./", path)
    name = relative(path if is_relative else re.split(r"[/\\]", path)[-1]) or "upload"
    return InputFile(name, upload.size or 0, reopen, role)


async def _form(request: Request) -> AsyncIterator[Form]:
    # Options in a JSON body would otherwise be dropped in silence.
    content_type = request.headers.get("content-type", "")
    if not content_type.startswith(_FORM_TYPES) and await request.body():
        raise HTTPException(415, "send files and options as multipart/form-data")
    ending = b""

    async def receive() -> Message:
        nonlocal ending
        message = await request.receive()
        ending = (ending + message.get("body", b"")[-16:])[-16:]
        return message

    watched = Request(request.scope, receive)
    async with watched.form(max_files=limits.FILES + 10, max_fields=100) as parts:
        # The parser drops an unfinished last file without a word.
        if content_type.startswith("multipart/") and ending and not ending.rstrip().endswith(b"--"):
            raise HTTPException(400, "the upload was cut short")
        form = Form()
        for name, value in parts.multi_items():
            key = tidy(name).replace("-", "_")
            if isinstance(value, UploadFile):
                # A browser sends a nameless, empty part for a file input that was left alone.
                if value.filename or value.size:
                    form.files.append(_input_file(key, value))
            elif key == DATA and value:
                raise OptionError("files must be uploaded, as in curl -F files=@tumour.vcf")
            elif key != DATA and form.fields.setdefault(key, value) != value:
                raise OptionError(f"{key} was given twice")
        yield form


TheForm = Annotated[Form, Depends(_form, scope="function")]


def schema(*, with_files: bool) -> dict[str, Any]:
    """The request body, from the options of every kind."""
    binary = {"type": "string", "format": "binary"}
    properties: dict[str, Any] = {}
    if with_files:
        about = ABOUT_FILES
        properties[DATA] = {"type": "array", "items": binary, "description": about}
    summaries = " ".join(f"`{kind.name}`: {kind.summary}" for kind in KINDS.values())
    properties["kind"] = {
        "type": "string",
        "enum": list(KINDS),
        "default": FIT.name,
        "description": summaries,
    }
    properties["name"] = {"type": "string", "description": "A title. By default the first file's."}
    abouts: dict[str, dict[str, list[str]]] = {}
    for kind in KINDS.values():
        for name, spec in kind.options.model_json_schema()["properties"].items():
            # A form has no null: a field is simply left out.
            plain = spec.pop("anyOf", [{}])[0] | {k: v for k, v in spec.items() if v is not None}
            plain.pop("pattern", None)
            if name not in FIT.options.model_fields:
                # Swagger UI sends every default, which a fit would refuse.
                default = f" The default is {plain.pop('default')}." if "default" in plain else ""
                kinds = abouts.setdefault(name, {}).setdefault(plain["description"] + default, [])
                kinds.append(f"`{kind.name}`")
            properties.setdefault(name, plain | ({"example": ""} if "default" not in plain else {}))
    for name, texts in abouts.items():
        lines = (f"For {', '.join(kinds)}. {text}" for text, kinds in texts.items())
        properties[name]["description"] = " ".join(lines)
    body = {"type": "object", "properties": properties}
    return {"requestBody": {"content": {"multipart/form-data": {"schema": body}}}}
