"""Plain numbers that stand for dates: Excel's serials, such as 45322.5, and the likes of 20240131."""

import numpy as np
import polars as pl

from aucrank._columns.date_parsing import DAY, parse_dates
from aucrank._core.types import Floats

# Excel's numbers for 1 January 1970 and 2100. Serials have five digits here, from 1927 on: 2024 is more likely a year.
SERIAL_1970, SERIAL_2100 = 25569, 73051
# Added before rounding, since databases round a tie in different ways.
NUDGE = 1e-4


def parse_date_numbers(keys: pl.Series) -> Floats:
    """Seconds since 1970, or NaN."""
    serials = keys.str.extract(r"^([1-9][0-9]{4}([.,][0-9]{0,20})?)$").str.replace(",", ".").cast(pl.Float64).to_numpy()
    seconds = np.where(serials < SERIAL_2100, np.rint(serials * DAY + NUDGE) - SERIAL_1970 * DAY, np.nan)
    dashed = keys.str.extract(r"^((19|20)[0-9]{6})$").str.replace("(....)(..)(..)", "${1}-${2}-${3}")
    return np.where(np.isnan(seconds), parse_dates(dashed, ("ymd",))["ymd"], seconds)
