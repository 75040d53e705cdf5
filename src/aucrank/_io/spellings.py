"""Spellings that mean the same. Saved models and exported SQL rely on them, so they are part of the model format."""

MISSING = ("", "na", "n/a", "#n/a", "<na>", "nan", "nat", "null", "\\n", "?", "-", "--", ".")
# Other spaces, and the quotes and dashes of a word processor.
RESPELLED = dict.fromkeys("\t\n\r\u00a0\u2009\u202f", " ") | dict(zip("‘’“”–—", "''\"\"--", strict=True))
