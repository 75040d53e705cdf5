"""The page of `aucrank review`: a local server, and the static files that it serves. Its routes are private."""
