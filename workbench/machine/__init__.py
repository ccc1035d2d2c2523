"""The emulated chip: memories, pipes, the trace, its timing and its checks. Internal; imports nothing above it."""
