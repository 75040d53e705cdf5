"""Matching labels and lists of IDs to the rows of a table."""
