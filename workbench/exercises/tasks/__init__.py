"""The exercises of the book, a module for each group of chapters."""

from . import (
    attention,
    basics,
    cpp,
    cpp_kernels,
    debugging,
    first,
    formulas,
    matmul_object,
    matrices,
    practice,
    rows,
    tiling,
    tuning,
)

_MODULES = (
    first,
    basics,
    formulas,
    matrices,
    tiling,
    debugging,
    practice,
    cpp,
    tuning,
    cpp_kernels,
    rows,
    matmul_object,
    attention,
)
_ALL = [exercise for module in _MODULES for exercise in module.EXERCISES]

EXERCISES = {exercise.name: exercise for exercise in sorted(_ALL, key=lambda exercise: exercise.chapter)}
