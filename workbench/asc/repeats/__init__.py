"""Putting off the calls of a Python loop that repeats itself. Read host/repeats.py, then table.py and calls.py."""
