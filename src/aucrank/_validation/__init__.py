"""The one fold plan, the one cross-fit and the one measure of held-out merit."""
