"""Ascend C in C++: a real compiler builds it against our thin headers, and each call is forwarded to `asc`."""

from .kernel import compile_cpp
from .operator import load_operator
from .program import run_program

__all__ = ["compile_cpp", "load_operator", "run_program"]
