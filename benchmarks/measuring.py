"""Clocks, memory readings and Markdown rows that the sections share."""

import multiprocessing
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import psutil

ROOT = Path(__file__).resolve().parents[1]
COMPARISON = ("Work", "Workbench", "Peer", "Ratio", "Target", "Met")


def chapters(numbers: list[int] | None) -> list[Path]:
    paths = sorted((ROOT / "notebooks").glob("[0-9][0-9]_*.ipynb"))
    return [path for path in paths if numbers is None or int(path.name[:2]) in numbers]


def seconds(call: Callable[..., Any], *args: Any) -> float:
    start = time.perf_counter()
    _result = call(*args)  # freed after the clock is read
    return time.perf_counter() - start


def in_subprocess(call: Callable[..., Any], *args: Any) -> Any:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(call, *args).result()


@contextmanager
def resident_bytes(pid: int | None = None) -> Iterator[list[int]]:
    """Samples of the resident memory of a process and its children, such as the compiler, together."""
    process, done = psutil.Process(pid), threading.Event()
    samples = [process.memory_info().rss]

    def watch() -> None:
        while not done.wait(0.05):
            with suppress(psutil.Error):
                samples.append(sum(p.memory_info().rss for p in (process, *process.children(recursive=True))))

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield samples
    finally:
        done.set()
        watcher.join()
    with suppress(OSError, IndexError):  # Linux keeps the exact peak, which samples can miss
        status = Path(f"/proc/{process.pid}/status").read_text()
        samples.append(1024 * int(status.split("VmHWM:")[1].split()[0]))


def ms(duration: float) -> str:
    return f"{duration * 1000:,.{1 if duration < 0.1 else 0}f} ms"


def mb(size: float) -> str:
    return f"{size / 1e6:,.{1 if size < 1e8 else 0}f} MB"


def _text(cell: str | bool) -> str:
    if isinstance(cell, str):
        return cell
    return "yes" if cell else "**no**"


def row(*cells: str | bool) -> None:
    texts = [_text(cell) for cell in cells]
    print("| " + " | ".join(text.replace("|", "\\|") for text in texts) + " |", flush=True)


def table(*titles: str) -> None:
    print()
    row(*titles)
    print("|---" * len(titles) + "|")
