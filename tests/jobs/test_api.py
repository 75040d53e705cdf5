import numpy as np
import pandas as pd
import polars as pl
import pytest

import aucrank
from tests.cli.helpers import customers, scores_by_id

TABLE = customers().drop("truth")
KNOWN = customers().filter("truth")["id"][:40]


def ranked(data, **options):
    return aucrank.rank(data, **{"id": "id", "positives": KNOWN, "method": "samult"} | options)


def test_the_list_comes_in_the_callers_kind_of_frame(tmp_path):
    TABLE.write_csv(tmp_path / "table.csv")
    from_polars, from_path, from_pandas = (
        ranked(data, reasons=1) for data in (TABLE, tmp_path / "table.csv", TABLE.to_pandas())
    )
    assert from_path.list.equals(from_polars.list)
    assert isinstance(from_pandas.list, pd.DataFrame)
    assert pl.from_pandas(from_pandas.list).equals(from_polars.list)
    assert isinstance(from_polars.model.score(TABLE.to_pandas()), pd.DataFrame)


def test_ids_keep_their_type():
    ids = np.arange(600) + 2**60
    known = ids[TABLE["id"].is_in(KNOWN.implode()).to_numpy()]
    result = ranked(TABLE.with_columns(id=ids).to_pandas(), positives=known)
    assert result.list["id"].dtype == np.int64
    assert set(result.list["id"]) == set(ids) - set(known)


def test_the_model_survives_a_file(tmp_path):
    result = ranked(TABLE, top=30)
    aucrank.save(result.model, tmp_path / "model.zip")
    model = aucrank.load(tmp_path / "model.zip")
    assert type(model) is type(result.model)
    assert scores_by_id(result.list).items() <= scores_by_id(model.score(TABLE)).items()
    assert model.quality.auc_pu.value == result.summary.as_dict()["quality"]["auc_pu"]["value"]


def test_warnings_reach_a_caller_who_reads_no_summary():
    with pytest.warns(aucrank.RankingWarning, match="nobody"):
        result = ranked(TABLE, positives=[*KNOWN, "nobody"])
    shifted = TABLE.with_columns(pl.col("a") * 100)
    with pytest.warns(aucrank.RankingWarning, match="'a' has shifted"):
        result.model.score(shifted)
    with pytest.raises(aucrank.InputError, match="'a' has shifted"):
        result.model.score(shifted, strict=True)


def test_the_notebook_view_and_the_report_escape_text(tmp_path):
    result = ranked(TABLE.with_columns(pl.lit(1).alias("<b>")).to_pandas())
    result.report(tmp_path / "page.html")
    for page in (result._repr_html_(), (tmp_path / "page.html").read_text()):
        assert "&lt;b&gt;" in page and result.list["id"][0] in page
    assert "Out-of-fold AUC" in repr(result)


@pytest.mark.parametrize(
    "options", [{"method": "forest"}, {"top": 2.5}, {"seed": None}, {"types": {"a": "float"}}, {"decimal": ";"}]
)
def test_bad_arguments_are_refused(options):
    with pytest.raises(aucrank.InputError):
        ranked(TABLE, **options)


def test_a_misspelled_argument_is_refused():
    with pytest.raises(TypeError, match="ingore"):
        ranked(TABLE, ingore="a")
