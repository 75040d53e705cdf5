import shlex
import traceback
import zipfile
from pathlib import Path

import pytest

import aucrank
from aucrank._io.databases.urls import parse_url
from tests.cli.helpers import refusal, run
from tests.databases.helpers import FLAGS, only


@pytest.mark.parametrize(
    ("url", "password"),
    [
        ("postgresql://ann:secret@db:5432/crm", "secret"),
        ("postgres://ann:se@c/r#e:t? %@db:5432/crm", "se@c/r#e:t? %"),
        ("postgresql+psycopg2://ann:se%40cret@db:5432/crm", "se@cret"),
        ("postgresql://ann@db:5432/crm?password=se@cret", "se@cret"),
    ],
)
def test_a_url_gives_up_its_password(url, password):
    parsed = parse_url(url)
    assert (str(parsed), parsed.secrets) == ("postgresql://ann@db:5432/crm", {"password": password})
    assert password not in repr(parsed)


@only("postgresql")
@pytest.mark.parametrize("wrong", ["hunter2", "hun@ter2/hunter2 #hunter2"])
def test_a_wrong_password_gives_one_message_without_it(shop, wrong):
    url = shop.url.replace(shop.password, wrong)
    for line in (f"rank {shlex.quote(url)} --table customers", f"{shop.rank} -o {shlex.quote(url)} --into ranked"):
        message = refusal(line)
        assert "password authentication failed" in message and "PGPASSWORD" in message and "ter2" not in message
    with pytest.raises(aucrank.InputError) as caught:
        aucrank.rank(url, table="customers", label="a")
    assert "ter2" not in "".join(traceback.format_exception(caught.value)) and caught.value.__context__ is None


@pytest.mark.parametrize(
    "line",
    [
        "rank a.csv {url}",
        "{url}",
        "score {url} a.csv",
        "rank a.csv --top {url}",
        "rank a.csv --label {url}",
        "rank a.csv --id id --positives {url}",
        "rank a.csv --report {url}",
        "batch status --project {url}",
        "rank mysql://ann:hunter2@127.0.0.1/crm",
        "rank postgresql:/ann:hunter2@127.0.0.1/crm",
        "rank postgresql://ann:hunter2/crm",
        "rank 'host=127.0.0.1 password=hunter2'",
    ],
)
def test_a_url_in_the_wrong_place_or_form_is_not_echoed(line):
    Path("a.csv").write_text("id,a\n1,2\n3,4\n")
    assert "hunter2" not in refusal(line.format(url="'postgresql://ann:hunter2@x hunter2@127.0.0.1/crm'"))


@only("sqlite")
def test_a_password_within_a_query_reaches_no_project(shop):
    for flag, login in (
        ("--query", "host=127.0.0.1 password=hunter2"),
        ("--query", "password = hunter2 dbname = crm"),
        ("--table customers --related", "postgresql://ann:hunter2@127.0.0.1/crm"),
    ):
        query = shlex.quote(f"SELECT *, '{login}' AS login FROM customers")
        message = refusal(f"batch next {shop.arg} {flag} {query} --positives known {FLAGS} --project p.review")
        assert "holds a password" in message and "hunter2" not in message
    assert (
        shop.read(query="SELECT id FROM known WHERE id NOT LIKE '%user=%password=%' OR id LIKE 'ftp://%:%@%'").height
        == 25
    )


@only("postgresql")
def test_no_output_holds_the_password(shop):
    done = run(f"{shop.rank} -o {shop.arg} --into ranked --save model.zip --report report.html --json --verbose")
    started = run(
        f"batch next {shop.arg} --table customers --positives known {FLAGS} --project p.review -o s.csv --json"
    )
    with zipfile.ZipFile("model.zip") as model:
        written = [model.read(name) for name in model.namelist()] + [path.read_bytes() for path in Path().iterdir()]
    written += [text.encode() for result in (done, started) for text in (result.out, result.err)]
    assert not any(shop.password.encode() in data for data in written)
    assert "Ranking of customers in shop_" in Path("report.html").read_text()
    assert "does not keep the password" in started.err
