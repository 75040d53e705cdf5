"""Whole jobs on tables: rank, fit, score, evaluate, audit, save and load."""
