from gate_support import DROP
from jsonschema import Draft202012Validator
from record_support import loan_case

from gatepost import Authority
from gatepost.model.durations import Rate
from gatepost.vet.definitions.pins import ServerPins


def test_full_answers_fit_the_spec(server, gate_on):
    gate, http = gate_on(), server.http("admin")
    case, held = loan_case(gate, "APP-1"), gate.check(*DROP).review
    lead = gate.grant("lead", Authority(tools=["*"], max_total={"amount": 99.5}, rates={"*": Rate(5, 60)}, ttl="1h"))
    lead.delegate("payer", Authority(tools=["pay"])).check("pay", {"amount": 30.25})
    pins = ServerPins(server.recorder(), ["files"], "files")
    pin = [pins.see("tool", [("read", {"description": text})])[0].pin for text in ("Reads.", "Writes.")][1].id
    posts = {
        "/v1/halts": {"agent": "lead"},
        "/v1/record/verification": {},
        "/v1/pins/{pin_id}/reject": {},
        "/v1/reviews/{request_id}/reject": {"why": "no"},
    }
    gets = "reviews reviews/{request_id} halts grants pins pins/{pin_id} overview record record/entries/{seq}"
    gets += " record/cases record/cases/{case_id} record/verification record/checkpoint record/keys"
    spec = http.get("/openapi.json").json()
    for method, path in [*(("get", f"/v1/{each}") for each in gets.split()), *(("post", each) for each in posts)]:
        address = path.format(request_id=held, pin_id=pin, case_id=case, seq=1)
        answer = http.request(method, address, json=posts[path] if method == "post" else None)
        schema = spec["paths"][path][method]["responses"]["200"]["content"]["application/json"]["schema"]
        validator = Draft202012Validator({**schema, "components": spec["components"]})
        assert [f"{path} {error.json_path}" for error in validator.iter_errors(answer.json())] == []


def test_the_spec_says_that_no_body_takes_other_keys(sqlite_server):
    spec = sqlite_server.http().get("/openapi.json").json()
    bodies = [each["requestBody"] for path in spec["paths"].values() for each in path.values() if "requestBody" in each]
    names = {body["content"]["application/json"]["schema"]["$ref"].rpartition("/")[2] for body in bodies}
    assert {spec["components"]["schemas"][name].get("additionalProperties") for name in names} == {False}
