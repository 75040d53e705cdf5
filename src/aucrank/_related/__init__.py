"""Tables of events, summarized for each row of the main table: open and date them, plan a recipe, follow it."""
