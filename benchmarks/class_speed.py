"""`workbench check` on a class, with two jobs beside one. Each submission differs, and each pass has an empty cache."""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path

EXAM = Path(__file__).resolve().parents[1] / "workbench" / "examples" / "SinhCustom"


def write_class(folder: Path, count: int) -> None:
    for number in range(count):
        with zipfile.ZipFile(folder / f"{number}.zip", "w") as archive:
            for source in EXAM.glob("op_*/*"):
                own = f"\nconstexpr int student = {number};\n" if source.suffix == ".cpp" else ""
                archive.writestr(f"{source.parent.name}/{source.name}", source.read_text("utf-8") + own)


def seconds(folder: Path, jobs: int) -> float:
    command = [sys.executable, "-m", "workbench", "check", str(folder), "--ref", "np.sinh(x)"]
    command += ["--shape", "8x2048", "--jobs", str(jobs)]
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    with tempfile.TemporaryDirectory() as cache:
        subprocess.run(command, env=os.environ | {"WORKBENCH_CACHE": cache}, check=True, capture_output=True)
    elapsed, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    busy = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    print(f"--jobs {jobs}: {elapsed:.0f} s, with {busy / elapsed:.2f} cores busy", flush=True)
    return elapsed


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("count", nargs="?", type=int, default=60)
    with tempfile.TemporaryDirectory() as name:
        write_class(Path(name), parser.parse_args().count)
        two, one = seconds(Path(name), 2), seconds(Path(name), 1)
    print(f"Two jobs are {one / two:.2f}x as fast as one.")
