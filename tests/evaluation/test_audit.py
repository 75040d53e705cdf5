import json

import numpy as np
import pytest
from scipy.stats import hypergeom

from aucrank._core.errors import InputError
from aucrank._core.labels import N, P, U
from aucrank._evaluation.audit import draw_audit, read_audit
from aucrank._reporting.wording import audit_sentences

# The list finds one group of positives and ranks the other last.
TRUTH = np.repeat([P, N, P], [400, 3600, 1000])
SHEET = draw_audit(-np.arange(5000), 500)
CHECKS = TRUTH[SHEET.rows]


def only(rows):
    return read_audit({name: column[rows] for name, column in SHEET.columns.items()}, CHECKS[rows])


def test_a_missed_group_shows():
    audit = read_audit(SHEET.columns, CHECKS)
    assert len(set(SHEET.rows)) == 200
    assert audit.recall.low < 400 / 1400 < audit.recall.high < 0.5
    assert "below the shortlist" in " ".join(audit_sentences(audit))
    assert json.dumps(only(np.arange(200)[::-1]).as_dict()) == json.dumps(audit.as_dict())


def test_precision_bounds_are_hypergeometric():
    found, counts = (SHEET.rows < 400).sum(), np.arange(501)
    likely = (hypergeom.cdf(found, 500, counts, 100) > 0.025) & (hypergeom.sf(found - 1, 500, counts, 100) > 0.025)
    precision = read_audit(SHEET.columns, CHECKS).precision
    assert (precision.low, precision.high) == (counts[likely].min() / 500, counts[likely].max() / 500)


def test_checking_every_row_leaves_no_doubt():
    sheet = draw_audit(-np.arange(60), 20)
    audit = read_audit(sheet.columns, np.where(sheet.rows % 4 == 0, P, N))
    assert audit.positive_share.low == audit.positive_share.high == 0.25
    assert (audit.recall.low, audit.recall.high) == pytest.approx((1 / 3, 1 / 3))


def test_skipping_the_negatives_cannot_flatter():
    blanked = read_audit(SHEET.columns, np.where(CHECKS == P, P, U))
    for audit in (blanked, only((CHECKS == P) | (SHEET.rows >= 500))):
        assert audit.skipped
        assert audit.precision.low < 0.8


def test_stopping_early_is_a_smaller_sample():
    audit = read_audit(SHEET.columns, np.where(np.arange(200) < 100, CHECKS, U))
    assert (audit.skipped, audit.not_reached) == (0, 100)
    assert audit.precision.as_dict() == only(slice(100)).precision.as_dict()


def test_an_unchecked_stratum_leaves_recall_unknown():
    audit = only(SHEET.columns["stratum"] == 1)
    assert (audit.recall, audit.positive_share, audit.unseen) == (None, None, 4500)
    assert "unknown" in " ".join(audit_sentences(audit))


def test_damaged_sheets_are_refused():
    with pytest.raises(InputError, match="appears twice"):
        only(np.append(np.arange(200), 0))
    with pytest.raises(InputError, match="do not add up"):
        read_audit(SHEET.columns | {"stratum_size": np.arange(200) + 100}, CHECKS)
    with pytest.raises(InputError, match="No row of the shortlist"):
        read_audit(SHEET.columns, np.full(200, U))
