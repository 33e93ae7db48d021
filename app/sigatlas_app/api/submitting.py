"""The routes that start an analysis."""

from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from pydantic import BaseModel, Field

from sigatlas.analysis.kinds import EXTRACT, FIT, SEVERAL_FILES, find_kind
from sigatlas.errors import OptionError
from sigatlas.files import DATA, InputFile
from sigatlas.reference.examples import EXAMPLES
from sigatlas_app.access import WORKSPACE_COOKIE, set_cookie
from sigatlas_app.api import forms
from sigatlas_app.api.forms import TheForm
from sigatlas_app.api.shapes import AnalysisState, Page
from sigatlas_app.dependencies import Owned, TheAccess, TheStore, Workspace
from sigatlas_app.store import analyses, private_sets

router = APIRouter(tags=["Analyses"])


class Accepted(AnalysisState):
    token: str | None = Field(
        None,
        exclude_if=lambda token: token is None,
        description="A new workspace's token, given this once. Send it as a bearer token.",
    )


@dataclass
class _Submitter:
    request: Request
    response: Response
    store: TheStore
    access: TheAccess
    workspace: Workspace

    def submit(self, fields: dict[str, Any], files: list[InputFile]) -> Accepted:
        kind = find_kind(fields.pop("kind", None) or FIT.name)
        if kind.operator_page and not self.access.is_operator(self.request):
            raise HTTPException(403, "only the server's operator may do that")
        name = fields.pop("name", None)
        files = files + private_sets.as_uploads(self.store, self.workspace, fields)
        roles = [file.role for file in files]
        # A network is a program, and the workers would run it.
        if "model" in roles and not self.access.is_operator(self.request):
            raise HTTPException(403, "only the server's operator may upload a network")
        for file in (file for file in files if file.role != DATA):
            if file.role not in kind.file_options:
                raise OptionError(f"{file.role} takes no file. Upload those to analyse as {DATA}")
            is_crowded = roles.count(file.role) > 1 and file.role not in SEVERAL_FILES
            if is_crowded or (fields.get(file.role) and file is files[roles.index(file.role)]):
                raise OptionError(f"give either one file or a name for {file.role}")
            fields[file.role] = fields.get(file.role) or file.name
        options = kind.options.parse(fields)
        analysis, token = analyses.submit(self.store, self.workspace, kind, options, files, name)
        # Setting the cookie again puts off its expiry.
        uses_cookie = "authorization" not in self.request.headers
        if cookie := token or (uses_cookie and self.request.cookies.get(WORKSPACE_COOKIE)):
            set_cookie(self.request, self.response, WORKSPACE_COOKIE, cookie)
        self.response.headers["Location"] = f"/api/v1/analyses/{analysis.id}"
        return Accepted.of(self.store, analysis, token=token)


Submitter = Annotated[_Submitter, Depends()]


@router.post("/analyses", status_code=202, openapi_extra=forms.schema(with_files=True))
def create_analysis(submitter: Submitter, form: TheForm) -> Accepted:
    """Upload files and start an analysis. Options such as `samples` take a file."""
    return submitter.submit(form.fields, form.files)


@router.post(
    "/analyses/{analysis_id}/rerun", status_code=202, openapi_extra=forms.schema(with_files=False)
)
def rerun_analysis(analysis: Owned, submitter: Submitter, form: TheForm) -> Accepted:
    """Start a new analysis of the same files. A field changes an option, and a blank resets it."""
    kind = find_kind(form.fields.get("kind") or analysis.kind)
    replaced = {file.role for file in form.files}
    files: list[InputFile] = []
    for file in analyses.inputs(submitter.store, analysis):
        is_kept = file.role in kind.file_options and file.role not in replaced
        if file.role == DATA or any(file.role == each.role for each in files[-1:]):
            files.append(file)
        elif is_kept and form.fields.get(file.role, file.name) == file.name:
            files.append(file)
            replaced.add(file.role)
            form.fields.pop(file.role, None)
    kept = kind.options.model_fields.keys() - replaced
    if (kind is EXTRACT) != (analysis.kind == EXTRACT.name):
        kept.discard("bootstraps")  # They are of a cohort in one, and of a sample in the others.
    fields = {key: value for key, value in analysis.options.items() if key in kept}
    fields |= {"name": analysis.name, **form.fields, "kind": kind.name}
    return submitter.submit(fields, files + form.files)


class ExampleInfo(BaseModel):
    id: str
    title: str
    description: str


@router.get("/examples")
def list_examples() -> Page[ExampleInfo]:
    items = [
        ExampleInfo(id=key, title=e.title, description=e.description) for key, e in EXAMPLES.items()
    ]
    return Page.whole(items)


@router.post("/examples/{example_id}", status_code=202)
def run_example(example_id: str, submitter: Submitter) -> Accepted:
    """Run one of the bundled examples."""
    if example_id not in EXAMPLES:
        raise HTTPException(404, f"the examples are {', '.join(EXAMPLES)}")
    example = EXAMPLES[example_id]
    fields = example.options | {"name": example.title, "kind": example.kind}
    return submitter.submit(fields, example.inputs())
