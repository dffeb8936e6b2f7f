"""Requests made from the spec, fitting and not. For a longer run, set GATEPOST_TEST_EXAMPLES and GATEPOST_TEST_SEED."""

import os

import pytest
import schemathesis
from hypothesis import Phase, given, seed, settings
from hypothesis import strategies as st
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)
from server_support import Server

from gatepost.server.fleet import policies

CHECKS = [not_a_server_error, status_code_conformance, content_type_conformance, response_schema_conformance]
EXAMPLES, SEED = int(os.environ.get("GATEPOST_TEST_EXAMPLES", "3")), int(os.environ.get("GATEPOST_TEST_SEED", "0"))


@pytest.mark.parametrize("role", ["agent", "admin"])
def test_every_answer_is_in_the_spec(server_dir, database, role, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    with Server(server_dir, database, person_rate=10_000) as server:
        policies.change(server.recorder(), "[vet]\noffline = true", "admin", "")
        # No request guesses this name, and so none revokes the key.
        headers = {"Authorization": f"Bearer {server.key(f'{role}-{os.urandom(4).hex()}', role)}"}
        spec = server.http().get("/openapi.json").json()
        for methods in spec["paths"].values():
            for operation in methods.values():
                operation.pop("security", None)  # Or requests that do not fit would mostly lack the key.
        schema, answered = schemathesis.openapi.from_dict(spec), set()

        def send(case):
            answer = case.call_and_validate(base_url=server.url, headers=headers, checks=CHECKS)
            assert answer.status_code not in (401, 503)
            answered.add(answer.status_code)

        for operation in (each.ok() for each in schema.get_all_operations()):
            is_permitted = role in operation.definition.raw.get("description", "").rpartition("Roles:")[2]
            modes = list(schemathesis.GenerationMode) if is_permitted else [schemathesis.GenerationMode.POSITIVE]
            has_input = operation.body or any(operation.iter_parameters())
            cases = st.one_of([operation.as_strategy(mode) for mode in (modes if has_input else modes[:1])])
            limits = settings(max_examples=EXAMPLES if is_permitted else 1, phases=[Phase.generate])
            seed(SEED)(limits(given(cases)(lambda case: send(case))))()
        assert {200, 400, 403} <= answered
