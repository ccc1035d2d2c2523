"""The exercises of the book, a module for each group of chapters."""

from . import basics, cpp, debugging, formulas, matrices, tiling

EXERCISES = {
    exercise.name: exercise
    for module in (basics, formulas, matrices, tiling, debugging, cpp)
    for exercise in module.EXERCISES
}
