"""The review loop: its project file, the rows that it offers, and its ways in from Python, sheets and a browser."""
