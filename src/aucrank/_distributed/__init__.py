"""Rows in parts, streamed through one process or spread over a Dask cluster. Dask is imported only when it is used."""
