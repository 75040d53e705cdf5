"""Distilling the blend into a compact model, and checking that against the blend."""
