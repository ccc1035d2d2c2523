"""Whole programs: the learner's own main runs against our ACL runtime, and each launch becomes a Run.

In order of reading: sources, stubs and build make the executable. process starts it as the host, whose calls go to
runtime, copies and launches. Those three share one Device, which is made of memory and streams.
"""

from .running import run_program

__all__ = ["run_program"]
