"""Putting off the calls of a loop that repeats itself. Read host/repeats.py, then table.py, calls.py and rehearsal.py."""
