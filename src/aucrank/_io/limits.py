"""How large an input may be. Each limit lies well above real tables, and passing it is a quick refusal."""

from dataclasses import dataclass

from aucrank._core.errors import InputError


@dataclass(frozen=True)
class Limit:
    most: int
    what: str
    remedy: str

    def check(self, found: int, where: str) -> None:
        if found > self.most:
            raise InputError(f"{where}: {self.what} is {found:,}, over the limit of {self.most:,}. {self.remedy}")


COLUMNS = Limit(100_000, "the number of columns", "Check --separator, or save wide sparse data as LIBSVM.")
LINE_LENGTH = Limit(2**25, "the length of a row", "Check that the file is a table and that its quotes are closed.")
CELL_LENGTH = Limit(2**22, "the length of a cell", "Shorten it, or pass --quote none if a stray quote opened it.")
LIBSVM_INDEX = Limit(2**24, "the feature index", "Number the features from 1 without large gaps.")
# A gzip file is streamed, so its size is free: only the packing ratio of a decompression bomb is refused.
GZIP_FREE_BYTES = 2**28
GZIP_RATIO = Limit(500, "the ratio of unpacked to packed size", "Unpack the file first if it really is a table.")
XLSX_BYTES = Limit(2**31, "the unpacked size in bytes", "Save the sheet as CSV or Parquet.")
XLSX_CELLS = Limit(100_000_000, "the number of cells in the sheet's used range", "Save it as CSV or Parquet.")
XLSX_ROWS = Limit(1_048_575, "the number of rows", "Write CSV or Parquet, or pass --top.")
XLSX_CELL_LENGTH = Limit(32_767, "the length of a cell", "Write CSV or Parquet.")
# A review holds its table in memory.
_SHORTLIST = "Leave out rows or columns, or review the top of a list from `aucrank rank`."
REVIEW_CELLS = Limit(100_000_000, "the number of cells to review", _SHORTLIST)
REVIEW_BYTES = Limit(2**31, "the size in bytes of the cells to review", _SHORTLIST)
REVIEW_FEATURES = Limit(500_000_000, "the number of feature values to review", _SHORTLIST)
