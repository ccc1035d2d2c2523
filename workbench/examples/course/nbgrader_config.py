"""The settings of a small nbgrader course. Run nbgrader in this folder."""

from pathlib import Path

c = get_config()  # type: ignore[name-defined]  # noqa: F821

c.CourseDirectory.course_id = "ascendc"

# For a real class, name a folder that every student can read and write, here and in their own settings.
c.Exchange.root = str(Path("exchange").absolute())

# What stands in for a solution. nbgrader takes a %%ascendc cell for Python, and this line is valid in both.
c.ClearSolutions.code_stub = {"python": '"Your code goes here.";'}

# Seconds for one cell. A C++ build may take several, and more on a busy machine.
c.Execute.timeout = 120
