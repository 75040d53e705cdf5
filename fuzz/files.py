"""Files as bytes. Each is read or refused with an `InputError`, and what is read agrees with a plainer reader."""

import csv
import io
import re
from contextlib import suppress

import polars as pl

from aucrank._core.errors import InputError
from aucrank._core.labels import P
from aucrank._io.formulas import escaped
from aucrank._io.reading import ReadOptions, open_table
from aucrank._io.writing import write_table
from aucrank._matching.ids import label_by_ids

TABLES = [
    b'id,city,amount\n007,"K, ln",1.5\n008,Graz,\n009,Bern,3\n',
    b"Report;;\r\n\r\nid;x;y\r\n;kg;m\r\n1;2,5;3\r\n2;4,5;6\r\n;;\r\nTotal;7;9\r\n",
    b'a\tb\n1\t"x\ny"\n2\t\'=z\n(2 rows)\n',
    b"sep=|\na|b\n1|2\n",
    b"1 2 3\n4 5 6\n",
    b'"a" "b"\n"1" "x" 2\n"2" "y z" 3\n',
    b'a,b\n1,"say \\"hi\\""\n2,"C:\\\\"\n',
    b'[{"a": 1, "b": {"c": [2]}},\n {"a": null}]',
    b'{"a": 1}\n{"b": "x"}\n',
    "a,b\né,2\n".encode("utf-16"),
]
LIBSVM = [b"+1 1:0.5 3:-2e3\n-1 qid:4 2:1 # note\n 7:1\n? 0:3\n1\n"]
ARFF = [
    b"% c\n@relation r\n@attribute 'a b' real\n@attribute c {x,'y, z'}\n@attribute s string\n@data\n"
    b"1.5,'y, z',\"q\\n\" % note\n?,x,t\n{1 'y, z'}\n{0 2, 2 u}\n",
    b"@relation r\n@attribute d date \"yy-MM-dd'T'HH:mm\"\n@attribute c {1\t2\t3}\n@data\n"
    b"03-02-01T10:00\t2\n?,3,{0.5}\n{1 2}, {3}\n",
]
RIS = [
    b"Provider: x\n\nTY  - JOUR\nT1  - A\n  b\nAU  - C\nAU  - D\n"
    b"ZZ  - e\nPY  - 2020//\nER  - \n\nID  - 1\nTY  - GEN\nER  -\n",
    b"PMID- 1\nDP  - 2020 Feb\nTI  - A \n      b\nLID - 10.1/c [doi]\nFAU - D\n\nPMID- 2\nBTI - E\n",
]
IDS = [b"A-1\nb 2\n007\nDoe, J\n", b"id\n12\n13\n", b"x;1\ny;2\n", b"1,5\n2,5\n3\n", b"Total\n# 4\n'=a\n"]
IDS += [b"['a', \"b c\"]\n- d\n1. e; f\n", b"2024-05-01T09:30:00+05:30\n2024-05-01\n1.50\n"]

_PLAIN_LAYOUT = {"separator": ",", "encoding": "utf-8", "skip_rows": 0, "header_rows": 1, "skip_footer": 0}


def _read(data, path, **options):
    path.write_bytes(data)
    table = open_table(path, ReadOptions(**options))
    return table, list(table.blocks())


def _rows(blocks):
    return [[cell or "" for cell in row] for block in blocks for row in block.frame.rows()]


def _cells(data):
    """Arbitrary texts, without the characters that reading changes on purpose."""
    return re.split("[\n\0]", re.sub("[\r\x1a\ufeff]", "", data.decode(errors="ignore")))


def _filled(rows):
    return [[re.sub(r"^'+(?=\s*[-+=@])", "", cell) for cell in row] for row in rows if "".join(row).strip()]


def check_table(data, folder):
    """The bytes as a file, and then as the cells of a well-formed one: these come back, or a guess says otherwise."""
    with suppress(InputError):
        table, blocks = _read(data, folder / "table")
        assert all(tuple(block.frame.columns) == table.columns for block in blocks)
    cells, out, separator = _cells(data), io.StringIO(), ",;\t|"[len(data) % 4]
    rows = [[str(row), *cells[2 * row : 2 * row + 2]] for row in range(len(cells) // 2)]
    csv.writer(out, delimiter=separator).writerows([["n", "a", "b"], *rows])
    with suppress(InputError):
        table, blocks = _read(out.getvalue().encode(), folder / "table.csv")
        if not any(repr(separator) not in guess for guess in table.guesses):
            assert _filled(_rows(blocks)) == _filled(rows)
    # Spark's escapes, after a row that shows them.
    rows = [["0", 'say "hi"', "x"], *rows]
    escaped_rows = (",".join('"' + re.sub(r'(["\\])', r"\\\1", cell) + '"' for cell in row) for row in rows)
    table, blocks = _read("\n".join(["n,a,b", *escaped_rows]).encode(), folder / "table.csv", **_PLAIN_LAYOUT)
    assert _filled(_rows(blocks)) == _filled(rows)


def check_libsvm(data, folder):
    with suppress(InputError):
        _, blocks = _read(data, folder / "table.svm", encoding="utf-8", format="libsvm")
        lines = re.split("\r\n?|\n", data.decode().lstrip("\ufeff").removesuffix("\x1a"))
        lines = [
            tokens for line in lines if line.strip() and (tokens := re.findall(r"[\S\x1c-\x1f]+", line.split("#")[0]))
        ]
        found = [
            (label, row)
            for block in blocks
            for label, row in zip(block.frame["label"], block.sparse.tolil().rows, strict=True)
        ]
        values = [value for block in blocks for value in block.sparse.tolil().data]
        for tokens, (label, indices), row in zip(lines, found, values, strict=True):
            written = None if ":" in tokens[0] else tokens.pop(0)
            pairs = (token.split(":") for token in tokens if not token.startswith("qid:"))
            assert label == (None if written == "?" else written)
            assert dict(zip(indices, row, strict=True)) == {int(index): float(value) for index, value in pairs}


def check_arff(data, folder):
    """The bytes as a file, and then as the strings of a dense row and of a sparse one."""
    with suppress(InputError):
        table, blocks = _read(data, folder / "table.arff")
        assert all(tuple(block.frame.columns) == table.columns for block in blocks)
    cells, quote = _cells(data)[:6], "'\""[len(data) % 2]
    quoted = [quote + re.sub(rf"([\\{quote}])", r"\\\1", cell) + quote for cell in cells]
    lines = [*(f"@attribute a{i} string" for i in range(len(cells))), "@data", ", ".join(quoted) + " % it's a note"]
    lines.append("{" + ",".join(f"{i} {cell}" for i, cell in enumerate(quoted)) + "}")
    assert _rows(_read("\n".join(lines).encode(), folder / "table.arff")[1]) == [cells, cells]


def check_ris(data, folder):
    """The bytes as a file, whose records must read the same once they are written; and then as titles."""
    blocks = []
    with suppress(InputError):
        _, blocks = _read(data, folder / "table.ris", format="ris")
    if blocks:
        write_table((block.frame for block in blocks), folder / "list.ris")
        assert _rows(open_table(folder / "list.ris", ReadOptions(encoding="utf-8")).blocks()) == _rows(blocks)
    titles = _cells(data)
    content = "".join(f"TY  - JOUR\nTI  - {title}\nER  - \n" for title in titles)
    _, blocks = _read(content.encode(), folder / "table.ris")
    assert [title or "" for block in blocks for title in block.frame["title"]] == [title.strip() for title in titles]


def check_ids(data, folder):
    """The bytes as a list, and then as IDs that a table holds and a list names: none is lost, and none is gained."""
    ids = list(dict.fromkeys(cell for cell in _cells(data) if re.search(r"[^\s\u200b,;]", cell)))
    ids = [value for value in ids if "".join(value.split()).casefold().strip(",;|") != "id"]  # A heading.
    table, path = open_table(pl.DataFrame({"id": [*ids, "another one"], "x": 1})), folder / "list.txt"
    path.write_bytes(data)
    with suppress(InputError):
        label_by_ids(table, "id", path)
    listed = ids[: len(ids) // 2 + 1]
    # Reading takes one apostrophe off a formula, so an ID that has one of its own is listed with two.
    written = (value if value[0] != "'" else escaped(pl.Series([value]))[0] for value in listed)
    path.write_text("".join(f"{value}\n" for value in written), encoding="utf-8")
    with suppress(InputError):
        labeling = label_by_ids(table, "id", path)
        found = [value for value, group in zip(ids, labeling.groups(next(table.blocks())), strict=False) if group == P]
        assert found == listed or labeling.warnings or labeling.guesses, (found, listed)
