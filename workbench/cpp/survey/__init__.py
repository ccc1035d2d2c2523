"""A program of its own, which asks libclang what a kernel's code does. `cpp/legality.py` words its answers.

It imports nothing of the workbench, so that it starts fast. A crash or an interrupt ends only its own process.
"""
