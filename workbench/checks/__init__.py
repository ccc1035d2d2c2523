"""The rules that need more than one call to see. Those that one call can see sit beside that call, in `asc`.

Each is a `Check`, which observes a launch and writes findings to its log. `registry.py` lists them.
"""
