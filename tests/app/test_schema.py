"""Schemathesis makes requests from our OpenAPI description, valid and not. None may get a 500."""

import schemathesis
from hypothesis import given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error

from tests.support.routes import page_schema

EXAMPLES = settings().max_examples // 25
# Drawn in place of some generated values, so that requests get past the look-ups.
REAL = {
    "set_id": ["cosmic-3.1", "signal-2020"],
    "name": ["SBS3", "Breast_K", "Breast", "exposures.tsv", "organs.tsv"],
    "sample": ["PD4199a", "Simulated_Breast_1"],
    "organ": ["Breast"],
    "target": ["Ovary_A"],
    "rows": ["cosmic-2"],
    "columns": ["refsig-2020"],
}


def check(operation, client, real):
    cases = st.one_of(*(operation.as_strategy(generation_mode=mode) for mode in GenerationMode))
    sending = {"base_url": "http://localhost", "headers": dict(client.headers)}

    @settings(max_examples=EXAMPLES)
    @given(cases, st.data())
    def each_case(case, data):
        for values in (case.path_parameters, case.query):
            for name in sorted(real.keys() & (values or {})):
                values[name] = data.draw(st.sampled_from([*real[name], values[name]]))
        case.call_and_validate(checks=[not_a_server_error], **sending)

    each_case()


def test_no_request_gets_a_server_error(app, owner, owned):
    # A request may wait for an analysis to end, and no worker runs here.
    ended = [each["id"] for each in owned.values() if each["finished"]]
    described = app.openapi()
    described = described | {"paths": described["paths"] | page_schema()["paths"]}
    described["components"]["schemas"] |= page_schema()["components"]["schemas"]
    schema = schemathesis.openapi.from_dict(described)
    schema.app = app
    operations = [each.ok() for each in schema.get_all_operations()]
    assert len(operations) == sum(map(len, described["paths"].values()))
    for operation in sorted(operations, key=lambda each: each.method == "delete"):
        if operation.path != "/readyz":  # Its 503 is an answer.
            check(operation, owner, REAL | {"analysis_id": ended})
