"""Each target: a check of arbitrary bytes, given a scratch folder, and the seeds to mutate."""

from fuzz import cells, files, models

TARGETS = {
    "sniffer": (files.check_table, files.TABLES),
    "libsvm": (files.check_libsvm, files.LIBSVM),
    "arff": (files.check_arff, files.ARFF),
    "ris": (files.check_ris, files.RIS),
    "ids": (files.check_ids, files.IDS),
    "numbers": (cells.check_numbers, cells.NUMBERS),
    "dates": (cells.check_dates, cells.DATES),
    "durations": (cells.check_durations, cells.DURATIONS),
    "vectors": (cells.check_vectors, cells.VECTORS),
    "columns": (cells.check_column, cells.COLUMNS),
    "models": (models.check_model, models.EDITS),
}


def near_miss(seeds, rng):
    """A seed in which a few short stretches are replaced by pieces of the seeds, or by any byte."""
    data = bytearray(rng.choice(seeds))
    for _ in range(rng.choice((1, 2, 4, 12))):
        donor = rng.choice(seeds) if rng.random() < 0.9 else rng.randbytes(1)
        at, start = rng.randint(0, len(data)), rng.randrange(len(donor))
        data[at : at + rng.randrange(3)] = donor[start : start + rng.choice((0, 1, 1, 2, 6))]
    return bytes(data)
