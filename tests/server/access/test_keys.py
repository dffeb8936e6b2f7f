def test_smoke(server):
    assert server.http().get("/healthz").status_code == 200
    assert server.http().get("/readyz").status_code == 200
    assert server.http().get("/metrics").status_code == 401
    assert server.http("agent").get("/metrics").json()["error"] == "forbidden"
    assert server.http("admin").get("/metrics").status_code == 200
    assert server.signed_in("ann", "admin").get("/metrics").status_code == 200
    assert server.http().get("/static/console.css").status_code == 200
    server.stop()
    server.start()
    assert server.http().get("/nope").json()["error"] == "not_found"


def test_proc(server_dir):
    from server_support import ServerProcess

    with ServerProcess(server_dir) as s:
        s.http().get("/readyz")
        print(s.stop(), s.log())
