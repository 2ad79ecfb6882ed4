import pytest
import schemathesis
import toys
from hypothesis import HealthCheck, given, settings
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

CHECKS = [not_a_server_error, status_code_conformance, content_type_conformance, response_schema_conformance]


def schema_of(client):
    return schemathesis.openapi.from_dict(client.get("/openapi.json").json())


@pytest.mark.parametrize("mode", list(schemathesis.GenerationMode))
def test_generated_requests_meet_no_server_error(client, mode):
    operations = [result.ok() for result in schema_of(client).get_all_operations()]
    assert len(operations) == 7
    for operation in operations:
        if mode.is_negative and operation.method == "get":
            continue

        @settings(max_examples=15, suppress_health_check=list(HealthCheck))
        @given(operation.as_strategy(mode))
        def call(case):
            case.call_and_validate(base_url=str(client.base_url), checks=CHECKS)

        call()


@pytest.mark.parametrize("verdict_only", [False, True])
def test_real_answers_match_the_schema(serve, live, screen, tmp_path, verdict_only):
    client = serve(verdict_only=verdict_only)
    schema = schema_of(client)
    video = toys.write_video(tmp_path / "dark.mp4", [toys.live()] * 3 + [toys.live() // 20]).read_bytes()
    for path in ["/v1/check"] if verdict_only else ["/v1/check", "/v1/explain"]:
        for content in (live, screen, video):
            case = schema[path]["POST"].Case(body=content, media_type="application/octet-stream")
            assert case.call_and_validate(base_url=str(client.base_url), checks=CHECKS).status_code == 200
