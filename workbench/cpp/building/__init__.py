"""Running the compiler and libclang, and keeping what they make. `cpp/toolchain.py` and `legality.py` word their failures.

It imports nothing else of the workbench, so that it can run as a program while the workbench loads: see `ahead.py`.
"""
