"""The emulated chip: memories, pipes, the trace and its timing. Internal; it knows nothing of what is built on it."""
