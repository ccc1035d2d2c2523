"""The learner's source, with cycles and bytes beside each line."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import groupby, pairwise

from ...machine.source import Site
from ...messages import say, widths
from . import words
from .markup import Html, path_bar, row, section, table, tag
from .measures import Measures
from .tallies import Line

_LONGEST_GAP = 6  # lines with no instruction that are still shown, between two that are
_LONGEST_CALL = 6


def listing(measures: Measures) -> Html:
    heads = [
        "",
        say("profile/head-on-path", "on the path"),
        say("profile/head-pipe", "pipe"),
        say("profile/head-busy", "busy"),
        say("profile/head-calls", "count"),
        say("profile/head-bytes", "bytes"),
        "",
    ]
    rows = []
    for _, lines in groupby(measures.lines, key=lambda line: line.site.file):
        rows += _file(measures, list(lines), len(heads))
    note = say(
        "profile/source-note",
        "The path's cycles add up to the run's. Busy cycles are a mean over the cores; count and bytes are totals.",
    )
    return section(say("profile/source", "Source"), note, table(heads, rows, "wb-source"))


def _file(measures: Measures, lines: list[Line], columns: int) -> list[Html]:
    site = lines[0].site
    by_number = {line.site.line: line for line in lines}
    longest = max(line.critical for line in measures.lines)
    advised = {finding.line for finding in measures.advice if finding.file == site.file}
    blank = [""] * (columns - 1)
    name = tag("div", str(site).rpartition(":")[0], style="text-align:left")
    rows = [row([*blank, name], "wb-file")]
    shown = _shown(site.source, set(by_number), advised)
    for previous, number in pairwise([shown[0] - 1, *shown]):
        if number > previous + 1:
            rows.append(row([*blank, _code("⋮", "")], "wb-faint"))
        code = _code(str(number), _text(site.source, number))
        marked = "wb-advised" if number in advised else ""
        if line := by_number.get(number):
            rows.append(row([*_figures(line, longest, measures.cycles), code], marked))
        else:
            rows.append(row([*blank, code], f"wb-faint {marked}"))
    return rows


def _figures(line: Line, longest: int, cycles: int) -> list[str]:
    on_path = tag("span", f"{line.critical:,}", title=words.share(line.critical, cycles))
    from_hbm = say("profile/hbm-bytes", "HBM moved {nbytes:,} bytes for this line", nbytes=line.hbm_bytes)
    return [
        path_bar(line.path, longest),
        on_path if line.critical else "",
        " ".join(line.busy),
        f"{line.cycles:,}",
        f"{line.instructions:,}",
        tag("span", f"{line.nbytes:,}", title=from_hbm) if line.nbytes else "",
    ]


def _code(number: str, text: str) -> Html:
    """A line that is too long goes on under itself, further in."""
    hang = _indent(text) + 4
    code = tag("code", text, style=f"--hang:{hang}ch")
    return tag("div", tag("span", number, css="wb-number"), code, css="wb-quote", style="text-align:left")


def _text(source: Sequence[str], number: int) -> str:
    return source[number - 1].rstrip().expandtabs(4) if 0 < number <= len(source) else ""


def _shown(source: Sequence[str], timed: set[int], advised: set[int]) -> list[int]:
    """These lines, the rest of their calls, the loops and functions round them, and short gaps between."""
    shown: set[int] = set()
    for number in timed | advised:
        shown.update(_call(source, number), _enclosing(source, number))
    for one, next_one in pairwise(sorted(shown)):
        if next_one - one - 1 <= _LONGEST_GAP:
            shown.update(range(one, next_one))
    return sorted(shown)


def _call(source: Sequence[str], first: int) -> range:
    """A line, and those that close its brackets."""
    depth = 0
    for number in range(first, first + _LONGEST_CALL):
        depth += _text(source, number).count("(") - _text(source, number).count(")")
        if depth <= 0:
            break
    return range(first, number + 1)


def _enclosing(source: Sequence[str], number: int) -> list[int]:
    """The lines above one that are indented less and less."""
    found = []
    depth = _indent(_text(source, number))
    for above in range(number - 1, 0, -1):
        text = _text(source, above)
        opens_nothing = text.strip() in ("", "{", "public:", "private:") or text.lstrip()[0] in "#/)"
        if not opens_nothing and _indent(text) < depth:
            found.append(above)
            depth = _indent(text)
    return found


def _indent(text: str) -> int:
    return len(text) - len(text.lstrip())


def quoted(site: Site) -> str:
    """A line in a text form: its number and its text, cut short. A cell's number would change with every run."""
    return f"{site.line:>3} | {widths.cut(site.text, 70)}"
