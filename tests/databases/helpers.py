"""A real database of each kind, reached through its driver alone."""

import shlex
import sqlite3
from contextlib import closing
from dataclasses import dataclass
from functools import cache
from urllib.parse import urlsplit

import duckdb
import polars as pl
import psycopg
import pytest

from aucrank._io.reading import ReadOptions, open_table
from tests.cli.helpers import run

FLAGS = "--id id --ignore truth --method samult"


def only(*kinds):
    return pytest.mark.parametrize("shop", kinds, indirect=True)


@cache
def from_files(flags):
    """The list of table.csv, which is the same for every shop."""
    return run(f"rank table.csv --positives known.txt {FLAGS} {flags}").out


@dataclass
class Shop:
    kind: str
    url: str

    @property
    def password(self):
        return urlsplit(self.url).password

    @property
    def arg(self):
        return shlex.quote(self.url)

    @property
    def rank(self):
        return f"rank {self.arg} --table customers --positives known {FLAGS}"

    def connect(self):
        if self.kind == "postgresql":
            return psycopg.connect(self.url, autocommit=True)
        return duckdb.connect("shop.db") if self.kind == "duckdb" else sqlite3.connect("shop.db", isolation_level=None)

    def run(self, *statements):
        """The rows of the last statement."""
        with closing(self.connect()) as connection:
            for statement in statements:
                cursor = connection.execute(statement)
                rows = cursor.fetchall() if cursor.description else None
        return rows

    def load(self, name, columns, rows):
        values = ", ".join(f"({', '.join(map(repr, row))})" for row in rows)
        self.run(f"CREATE TABLE {name} ({columns})", f"INSERT INTO {name} VALUES {values}")

    def tables(self):
        listed = "SELECT table_name FROM information_schema.tables WHERE table_schema IN ('main', 'public')"
        return {name for (name,) in self.run("SELECT name FROM sqlite_master" if self.kind == "sqlite" else listed)}

    def read(self, **options):
        return frame_of(open_table(self.url, ReadOptions(**options)))


def frame_of(table):
    return pl.concat([block.frame for block in table.blocks()])
