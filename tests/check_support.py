"""Speaking to `/v1/check`."""


def shell(command):
    return "shell", {"command": command}


def verdict(http, tool, input, headers=None, **options):
    answer = http.post("/v1/check", json={"tool": tool, "input": input, **options}, headers=headers)
    assert answer.status_code == 200, answer.text
    assert "internal_error" not in answer.json()["reason_codes"], answer.text
    return answer.json()
