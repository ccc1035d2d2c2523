"""Measure speed, and print each figure beside its peer and target as Markdown."""

import argparse
import importlib
import os
import platform
import sys
import time

from measuring import ROOT

SECTIONS = {
    "emulator": "emulator_speed",
    "endless": "endless_speed",
    "scalar": "scalar_speed",
    "chapters": "chapter_speed",
    "browser": "browser_speed",
    "site": "site_speed",
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"any of {', '.join(SECTIONS)}; by default, all")
    parser.add_argument("--full", action="store_true", help="add the Pallas run that takes over a minute")
    parser.add_argument("--chapter", type=int, action="append", help="only this chapter; may be repeated")
    options = parser.parse_args()
    if unknown := [name for name in options.sections if name not in SECTIONS]:
        parser.error(f"there is no section {unknown[0]!r}: choose from {', '.join(SECTIONS)}")
    sys.path += [str(ROOT), str(ROOT / "tests")]  # the kernels and the browser driver are those of the tests
    print(f"Python {platform.python_version()}, {platform.machine()}, {os.cpu_count()} cores.")
    for name in options.sections or SECTIONS:
        print(f"\n## {name.capitalize()}", flush=True)
        start = time.perf_counter()
        importlib.import_module(SECTIONS[name]).report(options)
        print(f"\nThis section took {time.perf_counter() - start:.0f} s.")


if __name__ == "__main__":
    main()
