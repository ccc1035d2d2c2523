"""A run in Chrome's trace format: a process for each core, and a thread for each of its pipes."""

import json
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from ..checks.batches import Batch
from ..machine.chips import Chip
from ..machine.trace import PIPES, BlockTrace
from ..messages import say
from .lineage import tile_of

_OPENING = '{"otherData": {"producer": "ascendc-workbench", "times": "model estimates"}, "traceEvents": [\n'


def _events(chip: Chip, blocks: Sequence[BlockTrace]) -> Iterator[dict[str, Any]]:
    """Ids start at 1, because Perfetto gives 0 a meaning of its own."""
    for core, kind in {block.core: block.kind for block in blocks}.items():
        yield {
            "ph": "M",
            "name": "process_name",
            "pid": core + 1,
            "tid": 1,
            "args": {"name": f"{kind} core {core}"},
        }
    for core, pipe_id in sorted(
        {(block.core, pipe_id) for block in blocks for pipe_id, work in enumerate(block.by_pipe) if work}
    ):
        yield {
            "ph": "M",
            "name": "thread_name",
            "pid": core + 1,
            "tid": pipe_id + 1,
            "args": {"name": PIPES[pipe_id]},
        }
    for block in blocks:
        for pipe_id, instructions in enumerate(block.by_pipe):
            reached = 0
            for i in instructions:
                # The events of one thread may not overlap, so each begins where the last one ends.
                start, reached = max(i.start, reached), i.end
                begins, ends = (round(cycle / chip.clock_mhz, 3) for cycle in (start, i.end))
                details = {
                    "block": block.index,
                    "tile": tile_of(block, i),
                    "bytes": i.nbytes,
                    "cycles": [i.start, i.end],
                }
                details |= {
                    "line": str(i.site),
                    "code": i.site.text,
                    "awaited": i.flags,
                }
                if type(i) is Batch:
                    details["accesses"] = i.count
                place = {
                    "pid": block.core + 1,
                    "tid": pipe_id + 1,
                    "ts": begins,
                    "dur": round(ends - begins, 3),
                }
                yield {"ph": "X", "name": i.site.spelled(i.op), "cat": i.pipe, **place, "args": details}


def save(chip: Chip, blocks: Sequence[BlockTrace], path: str | os.PathLike[str]) -> None:
    file = Path(path)
    if file.exists():
        with file.open("rb") as old:
            if old.read(len(_OPENING)) not in (b"", _OPENING.encode()):
                raise FileExistsError(
                    say(
                        "trace/file-exists",
                        "{file} exists and is not an earlier trace, so it is kept; choose another name",
                        file=file,
                    )
                )
    with file.open("w", encoding="utf-8", newline="\n") as out:
        out.write(_OPENING)
        separator = ""
        for event in _events(chip, blocks):
            out.write(f"{separator}{json.dumps(event)}\n")
            separator = ","
        out.write('], "displayTimeUnit": "ns"}\n')
