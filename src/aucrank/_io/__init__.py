"""Reading tables in blocks, and writing results."""
