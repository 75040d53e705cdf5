"""What ARFF and RIS files declare about themselves."""

import pytest
import rispy

from aucrank._core.errors import InputError
from aucrank._io.reading import open_table
from aucrank._io.writing import write_table

RIS = (
    "Provider: a database\n\nTY  - JOUR\nT1  - Old bones\n"
    "A1  - Doe, J.\nA1  - Roe, R.\nN2  - First line\n  and second\n"
    "KW  - deep\n time\nY1  - 2021/03//\nZZ  - kept\nDO  - 10.1/a\nER  - \n\n"
    "2.\n\ufeffTY  - BOOK\nID  - 7\nTI  - No end\n"
    "TY  - JOUR\nTI\u00a0 –Third\nER  -\n"
)
MEDLINE = (
    "PMID- 12\nDP  - 2020 Feb\nTI  - A long \n      title\nLID - 10.1/b [doi]\nFAU - Doe, Jo\nAU  - Doe J\n\nPMID- 13\n"
)


def read(tmp_path, content, name="t", **arguments):
    (tmp_path / name).write_text(content, encoding="utf-8")
    table = open_table(tmp_path / name, **arguments)
    return table, next(table.blocks()).frame


@pytest.mark.parametrize(
    ("pattern", "cell", "iso"),
    [
        ("yy-MM-dd", "03-02-01", "2003-02-01 00:00:00"),
        ("yyyyMMdd", "20030201", "2003-02-01 00:00:00"),
        ("d MMM yyyy 'at' hh:mm a", "1 Feb 2003 at 01:05 PM", "2003-02-01 13:05:00"),
        ("yyyy-MM-dd'T'HH:mm:ssXXX", "2003-02-01T10:00:00+05:30", "2003-02-01 10:00:00+05:30"),
        ("yy-MM-dd", "soon", "soon"),
        ("HH:mm", "10:30", "10:30"),
    ],
)
def test_a_declared_date_format_is_obeyed_for_new_models(tmp_path, pattern, cell, iso):
    content = f'@relation r\n@attribute d date "{pattern}"\n@data\n"{cell}"\n?\n'
    assert read(tmp_path, content)[1]["d"].to_list() == [iso, None]
    assert read(tmp_path, content, reading=1)[1]["d"].to_list() == [cell, None]


def test_arff_with_tabs_and_weights(tmp_path):
    head = "@relation r\n@attribute\tx\treal\n@attribute\tc\t{10\t20\t'3 0'}\n@data\n"
    table, frame = read(tmp_path, head + "1\t20\n2 '3 0' {0.5}\n3,10,{2}\n{1 20}, {3}\n")
    assert frame.rows() == [("1", "20"), ("2", "3 0"), ("3", "10"), ("0", "20")]
    assert table.categories == ("c",)
    assert "instance weights" in table.guesses[0]


def test_ris_records(tmp_path):
    table, frame = read(tmp_path, RIS)
    assert frame.select("id", "title", "authors", "abstract", "keywords", "year").rows() == [
        ("10.1/a", "Old bones", "Doe, J.; Roe, R.", "First line and second", "deep time", "2021"),
        ("7", "No end", None, None, None, None),
        (None, "Third", None, None, None, None),
    ]
    assert frame["ris"][0] in RIS
    assert set(table.columns) - set(table.not_features) == {"title", "abstract", "year", "type"}
    assert next(table.blocks()).locate(1).endswith("line 17")
    with pytest.raises(InputError, match=r"line 20 .*no end"):
        read(tmp_path, RIS.removesuffix("ER  -\n"))


def test_medline_records_become_ris(tmp_path):
    _, frame = read(tmp_path, MEDLINE, "t.ris")
    assert frame.select("id", "doi", "title", "authors", "year").row(0) == (
        "12",
        "10.1/b",
        "A long title",
        "Doe, Jo",
        "2020",
    )
    write_table([frame.reverse()], tmp_path / "out.ris")
    assert [record["accession_number"] for record in rispy.load(tmp_path / "out.ris", encoding="utf-8")] == ["13", "12"]


@pytest.mark.parametrize("name", ["embase", "pubmed", "scopus", "webofscience", "zotero"])
def test_public_exports(shared_data, tmp_path, name):
    (block,) = open_table(shared_data / "exports" / f"{name}.ris").blocks()
    assert block.frame["title"].count() == block.frame["id"].n_unique() == (50 if name == "pubmed" else 10)
    write_table([block.frame], tmp_path / "out.ris")
    assert next(open_table(tmp_path / "out.ris").blocks()).frame.equals(block.frame)
