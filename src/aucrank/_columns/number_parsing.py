"""Numbers as people write them: 1,234.50, 1.234,50 €, (12), −3, 12 %, 1e-5."""

import re
from dataclasses import dataclass

import numpy as np
import polars as pl

from aucrank._core.types import Bools, Floats, Ints
from aucrank._io.texts import LEAST_TEXTS, digit_shapes, rewritten, without_repeats

CURRENCIES = "$€£¥₹₩₽₺₪₫₴₦₱฿"
# Each is replaced in turn, so "us$" comes before "s$". Other bare letters could start an ID.
CURRENCY_CODES: tuple[str, ...] = ("us$", "ca$", "au$", "nz$", "hk$", "mx$", "r$", "c$", "a$", "s$")
CURRENCY_CODES += (" kr", " zł", " kč", "usd", "eur", "gbp", "chf")
MINUSES = "−"
GROUP_MARKS = " '"
# What may stand around the digits. Without spaces and currency, it must be a key of DIVISORS, where # is the digits.
TRIMMINGS = CURRENCIES + " %()+-"
DIVISORS = {"#": 1.0, "+#": 1.0, "-#": -1.0, "#-": -1.0, "(#)": -1.0}
DIVISORS |= {"#%": 100.0, "+#%": 100.0, "-#%": -100.0, "(#%)": -100.0, "(#)%": -100.0}
INFINITIES = ("inf", "infinity", "∞")
# Digits with a decimal point P, and marks G between groups of three or in the Indian manner.
_DIGITS = r"^(([0-9]+|[1-9][0-9]{0,2}(G[0-9]{2,3})*G[0-9]{3})(P[0-9]*)?|P[0-9]+)(e[-+]?[0-9]{1,3})?$"
DIGITS = _DIGITS.replace("G", ",").replace("P", r"\.")
# Larger magnitudes count as infinite, which keeps every square finite.
HUGE = 1e100
OTHER_MARK = {".": ",", ",": "."}
# Numbers as programs write them, which need no cleaning to be keys. 7.0 is left out, since its key is 7.
_PLAIN = r"^-?[0-9]+(\.([1-9]|[0-9]{2,}))?$"
# Whatever stands around a number holds no digit.
_LIKELY = f"^[^0-9]*[0-9][0-9.,{GROUP_MARKS}]*(e[-+{MINUSES}]?[0-9]+)?[^0-9]*$|∞|inf"
_MOST_SHAPES = 100
# So many digits are a whole float, whose quotient by a power of ten is what parsing would give.
_EXACT_DIGITS = 15
_THOUSANDS = r"^-?[1-9][0-9]{0,2}\.[0-9]{3}$"


@dataclass(frozen=True)
class NumberReadings:
    """Each cell's value under either decimal mark, NaN where that mark does not explain it."""

    under: dict[str, Floats]

    def preferring(self, mark: str) -> Floats:
        return np.where(np.isnan(self.under[mark]), self.under[OTHER_MARK[mark]], self.under[mark])

    def only(self, mark: str) -> Bools:
        return ~np.isnan(self.under[mark]) & np.isnan(self.under[OTHER_MARK[mark]])

    def ambiguous(self) -> Bools:
        return (self.under["."] < self.under[","]) | (self.under["."] > self.under[","])


def are_plain(cells: pl.Series) -> Bools:
    return cells.str.contains(_PLAIN).fill_null(False).to_numpy()


def are_decimal(cells: pl.Series) -> Bools:
    """Which cells are plain, or would be without a final .0."""
    return cells.str.contains(r"^-?[0-9]+(\.[0-9]+)?$").fill_null(False).to_numpy()


def _parse_plain(cells: pl.Series) -> tuple[Floats, Floats]:
    """A short cut for cells that `are_plain`: their values under a decimal point, and under a decimal comma."""
    point = cells.cast(pl.Float64).to_numpy()
    comma, size = np.where(point == np.rint(point), point, np.nan), np.abs(point)
    # Looking at the text is slow, so the values and the lengths first narrow down the rows.
    after = cells.str.len_bytes().to_numpy().astype(np.float64) - 1 - (size >= 10) - (size >= 100) - np.signbit(point)
    comma[_matching(cells, ~np.isnan(comma) & (after >= 2), r"\.")] = np.nan
    grouped = _matching(cells, (after == 4) & (size >= 1), _THOUSANDS)
    comma[grouped] = np.rint(point[grouped] * 1000)
    return point, comma


def _matching(cells: pl.Series, candidates: Bools, pattern: str) -> Ints:
    rows = np.flatnonzero(candidates)
    return rows[cells.gather(rows).str.contains(pattern).to_numpy()] if len(rows) else rows


def parse_numbers(keys: pl.Series, n_plain: int = 0) -> NumberReadings:
    """The first `n_plain` keys are known to be plain."""
    if n_plain == len(keys):
        return NumberReadings(dict(zip(".,", _parse_plain(keys), strict=True)))
    point, comma = readings = np.full((2, len(keys)), np.nan)
    plain, rest = np.arange(len(keys)) < n_plain, np.flatnonzero(keys[n_plain:].is_not_null().to_numpy()) + n_plain
    if len(rest) >= 8 * LEAST_TEXTS:
        readings[:, rest], is_read = _parse_by_shape(keys.gather(rest))
        rest = rest[~is_read]
    if len(rest):
        plain[rest] = are_plain(keys.gather(rest))
        rest = rest[~plain[rest]]
    if plain.any():
        point[plain], comma[plain] = _parse_plain(keys.filter(plain))
    if len(rest) and len(rest := rest[keys.gather(rest).str.contains(_LIKELY).to_numpy()]):
        magnitudes, divisors = _parse_formatted(keys.gather(rest))
        readings[:, rest] = magnitudes / divisors
    return NumberReadings({".": point, ",": comma})


def _parse_by_shape(keys: pl.Series) -> tuple[Floats, Bools]:
    """A short cut for keys that differ only in their digits, as a column's do: both readings, and which it settles."""
    readings, is_read = np.full((2, len(keys)), np.nan), np.zeros(len(keys), bool)
    if (found := digit_shapes(keys, _MOST_SHAPES)) is None:
        return readings, is_read
    magnitudes, divisors = _parse_formatted(found.shapes)
    for place, (shape, rows) in enumerate(zip(found.shapes, found.rows, strict=True)):
        n_digits = shape.count("1")
        if np.isnan(magnitudes[:, place] / divisors[place]).all():
            is_read[rows] = True
        elif 0 < n_digits <= _EXACT_DIGITS and not re.search(f"e[-+{MINUSES}]?1", shape):
            whole = found.digits(place) @ 10.0 ** np.arange(n_digits - 1, -1, -1)
            is_read[rows] = whole >= 10.0 ** (n_digits - 1)  # With a leading zero, a mark cannot stand for thousands.
            for reading, mark, magnitude in zip(readings, ".,", magnitudes[:, place], strict=True):
                if not np.isnan(magnitude):
                    reading[rows] = whole / 10 ** shape.partition(mark)[2].count("1") / divisors[place]
    readings[:, ~is_read] = np.nan
    return readings, is_read


def _parse_formatted(keys: pl.Series) -> tuple[Floats, Floats]:
    """The magnitudes under either mark, and what the sign and a percent sign divide them by."""
    text = rewritten(keys, f"[{MINUSES}a-z]", _with_signs)
    core = text.str.strip_chars(TRIMMINGS)
    around, places = without_repeats(text.str.replace(f"(?s)[^{TRIMMINGS}](?:.*[^{TRIMMINGS}])?", "#"))
    around = around.str.replace_all(f"[{CURRENCIES} ]", "")
    divisor = around.replace_strict(DIVISORS, default=None, return_dtype=pl.Float64).to_numpy()[places]
    otherwise = np.where(core.is_in(INFINITIES).to_numpy(), np.inf, np.nan)

    def magnitude(mark: str) -> Floats:
        groups, values = OTHER_MARK[mark] + GROUP_MARKS, otherwise.copy()
        rows = core.str.contains(_DIGITS.replace("G", f"[{groups}]").replace("P", f"[{mark}]")).arg_true()
        digits = core.gather(rows).str.replace_many([*groups, mark], [""] * len(groups) + ["."])
        values[rows.to_numpy()] = digits.cast(pl.Float64, strict=False).to_numpy()
        return values

    return np.array([magnitude("."), magnitude(",")]), divisor


def _with_signs(keys: pl.Series) -> pl.Series:
    """Keys with a hyphen for any minus, and a dollar sign for any currency's code."""
    text = keys.str.replace_all(f"[{MINUSES}]", "-")
    for code in CURRENCY_CODES:
        if text.str.contains(code, literal=True).any():
            text = text.str.replace_all(code, "$", literal=True)
    return text
