import json
import re
import socket
from importlib.resources import files
from urllib.parse import urlsplit

import pytest

from aucrank._review.web.server import MOST_REQUEST_BYTES, listen
from tests.review.helpers import open_loop
from tests.review.web.helpers import served

SYNC = json.dumps({"actions": []})


@pytest.fixture(scope="module")
def client():
    with served(open_loop(positives=None)) as client:
        yield client


def test_nothing_is_served_without_the_token(client):
    token = urlsplit(client.address).path.strip("/")
    assert len(token) >= 32
    for route, body in (("", None), ("main.js", None), ("report.css", None), ("api/sync", SYNC)):
        assert client.send(route, body)[0] == 200
        for folder in ("/", f"/{token[:-1]}/", f"/{token}x/", "/%C3%A9/", f"/x/{token}/"):
            status, _, text = client.send(body=body, path=folder + route)
            assert status == 403 and token.encode() not in text
    assert client.send("../guard.py")[0] == 404


def test_a_foreign_host_or_origin_is_refused(client):
    port = urlsplit(client.address).port
    own = {"Host": f"localhost:{port}", "Origin": f"http://localhost:{port}"}
    assert client.send("api/sync", SYNC, headers=own)[0] == 200
    hosts = [{"Host": host} for host in (f"example.test:{port}", "127.0.0.1", f"127.0.0.1:{port}.example.test")]
    origins = [{"Origin": origin} for origin in ("http://example.test", "null", f"http://127.0.0.1:{port + 1}")]
    assert {client.send("api/sync", SYNC, headers=headers)[0] for headers in hosts + origins} == {403}


def test_every_answer_has_the_policy_and_no_cookie(client):
    for _, headers, _ in (client.send(), client.send("absent"), client.send(path="/"), client.send("api/sync", "{")):
        policy = headers["Content-Security-Policy"]
        assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy and "unsafe" not in policy
        assert (headers["Referrer-Policy"], headers["Set-Cookie"]) == ("no-referrer", None)


def test_the_files_need_no_network_and_write_no_markup():
    for file in (files("aucrank._review.web") / "static").iterdir():
        text = file.read_text(encoding="utf-8").replace("http://www.w3.org/2000/svg", "")
        assert not re.search(r"https?:|innerHTML|outerHTML|insertAdjacentHTML| style=| on[a-z]+=\"", text), file.name


def test_a_large_request_is_refused_even_in_chunks(client):
    assert client.send("api/sync", b"", headers={"Content-Length": MOST_REQUEST_BYTES + 1})[0] == 413
    # The limit is passed in the last chunk, which comes with the end, so that nothing is sent after the refusal.
    for size, status in ((MOST_REQUEST_BYTES, 200), (MOST_REQUEST_BYTES + 1, 413)):
        body = f"{size:x}\r\n{SYNC:{size}}\r\n0\r\n\r\n"
        assert client.send("api/sync", body, headers={"Transfer-Encoding": "chunked"})[0] == status


@pytest.mark.parametrize(
    ("route", "body"),
    [
        ("sync", "[" * 100_000),
        ("sync", "[]"),
        ("sync", '{"actions": [1]}'),
        ("sync", '{"actions": [{"token": "a", "key": "b"}]}'),
        ("sync", '{"actions": [{"token": "a", "key": "b", "answer": ["yes"]}]}'),
        ("search", '{"query": "\\ud800", "show": "all", "offset": 0}'),
        ("search", '{"query": "", "show": "other", "offset": 0}'),
        ("row", '{"key": "absent"}'),
        ("export", '{"name": "../labels.csv"}'),
    ],
    ids=range(9),
)
def test_a_malformed_request_gets_a_message(client, route, body):
    status, _, text = client.send(f"api/{route}", body)
    assert status == 400 and text.endswith(b".")


def test_it_listens_on_this_machine_only():
    with listen(0, "") as listener:
        assert (listener.family, listener.getsockname()[0]) == (socket.AF_INET, "127.0.0.1")
