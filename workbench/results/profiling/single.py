"""The profile of one run, as text and as a page."""

from __future__ import annotations

from itertools import cycle

from ...messages import Phrase, say, say_count
from . import words
from .listing import listing, quoted
from .markup import Html, folded, join, kind_name, page, path_bar, row, section, table, tag
from .measures import Measures
from .tallies import CoreUse

_TOP_LINES = 3  # in the text form
_WAVE_COLOURS = ("#009e73", "#7fceb9")
_KIND_TITLES = {
    "cube": Phrase("profile/cube-cores", "Cube cores"),
    "vector": Phrase("profile/vector-cores", "Vector cores"),
}
_MOST_WAVES = 12  # more than these are drawn as one bar


class Profile(Measures):
    """Where one run's time went. docs/profile.md lists its attributes."""

    def __repr__(self) -> str:
        if self.problem:
            return self.problem
        kinds = [
            f"{words.KIND_NAMES[kind]} {words.share(cycles, self.cycles)}"
            for kind, cycles in self.path_by_kind.items()
            if cycles
        ]
        top = sorted(self.lines, key=lambda line: line.critical, reverse=True)[:_TOP_LINES]
        ratios = [f"{name} {ratio:.2f}" for name, ratio in words.ratios(self).items()]
        lines = [
            words.headline(self),
            words.doubt(self),
            words.floor(self),
            words.floor_on_cores_used(self),
            *(say("profile/text-advice", "Advice: {advice}", advice=words.advice(f)) for f in self.advice),
            say("profile/text-path", "Critical path: {kinds}", kinds=", ".join(kinds)),
            *(f"  {words.share(x.critical, self.cycles):>4} {quoted(x.site)}" for x in top if x.critical),
            say("profile/text-cores", "Cores: {cores}", cores=words.cores(self)),
            "  " + ", ".join(ratios),
        ]
        return "\n".join(line for line in lines if line)

    def _repr_html_(self) -> str:
        return page(body(self))


def body(measures: Measures) -> Html:
    """A profile's part of a page."""
    if measures.problem:
        return tag("p", measures.problem)
    floors = f"{words.floor(measures)} {words.floor_on_cores_used(measures)}"
    doubt = words.doubt(measures)
    return join(
        [
            tag("p", tag("b", words.headline(measures))),
            tag("p", floors),
            tag("p", doubt, css="wb-wrong") if doubt else "",
            *(Html(finding._repr_html_()) for finding in measures.advice),
            tag("div", _path(measures), _floors(measures), css="wb-columns"),
            listing(measures),
            *map(_cores, measures.by_kind()),
        ]
    )


def _path(measures: Measures) -> Html:
    kinds = measures.path_by_kind
    rows = [
        row([kind_name(kind), f"{cycles:,}", words.share(cycles, measures.cycles)])
        for kind, cycles in kinds.items()
    ]
    return section(
        say("profile/path", "Critical path"),
        say("profile/path-note", "What the end waited for."),
        table([path_bar(kinds, measures.cycles), say("profile/head-cycles", "cycles"), ""], rows, "wb-named"),
    )


def _on_cores(count: int) -> str:
    return say_count("profile/head-on-cores", "on {count} core", "on {count} cores", count)


def _floors(measures: Measures) -> str:
    if not measures.floors:
        return ""
    by_cores = {len(measures.cores): measures.floors_on_cores_used, measures.chip_cores: measures.floors}
    rows = []
    for name, amount in measures.amounts.items():
        cells = [words.FLOOR_NAMES[name](), "" if name in ("V", "M") else f"{amount:,}"]
        for floors in by_cores.values():
            binds = name == max(floors, key=floors.__getitem__)
            cells.append(tag("b" if binds else "span", f"{floors[name]:,}"))
        rows.append(row(cells))
    return section(
        say("profile/floors", "Floors"),
        say("profile/floors-note", "Cycles for each alone. The highest binds."),
        table(["", say("profile/head-floor-bytes", "bytes"), *map(_on_cores, by_cores)], rows, "wb-named"),
    )


def _cores(measures: Measures) -> Html:
    """A column for each core of the chip, as tall as the time for which it ran, and msprof's figures."""
    idle = [CoreUse(index) for index in range(len(measures.cores), measures.chip_cores)]
    columns = [_core_column(core, measures.cycles) for core in measures.cores + idle]
    chart = tag(
        "div", *columns, css="wb-cores", style=f"display:flex;height:48px;max-width:{len(columns) * 40}px"
    )
    heads = ["", words.column(measures, "total_cycles")]
    heads += [words.pipe_column(measures, pipe) for pipe in measures.pipes]
    by_time = sorted(measures.cores, key=lambda core: core.cycles)
    mean = [say("profile/mean", "mean"), f"{sum(core.cycles for core in by_time) / len(by_time):,.0f}"]
    rows = [row(mean + [f"{measures.mean_ratio(pipe):.2f}" for pipe in measures.pipes])]
    every_core = Html()
    if len(by_time) > 1:
        first = say("profile/first-core", "first to end: core {core}", core=by_time[0].name)
        last = say("profile/last-core", "last to end: core {core}", core=by_time[-1].name)
        rows += [_core_row(measures, first, by_time[0]), _core_row(measures, last, by_time[-1])]
        each = [_core_row(measures, _core_name(core), core) for core in measures.cores]
        every_core = folded(say("profile/every-core", "every core"), table(heads, each, "wb-named"))
    note = say(
        "profile/cores-note",
        "{cores}. Each column shows how long a core ran.",
        cores=words.cores(measures),
    )
    title = say("profile/cores-title", "Cores")
    if measures.run._is_mixed:
        title = _KIND_TITLES[measures.kind]()
    return section(title, note, chart, table(heads, rows, "wb-named"), every_core)


def _core_name(core: CoreUse) -> str:
    return say_count(
        "profile/core",
        "core {core}, {count} block",
        "core {core}, {count} blocks",
        len(core.blocks),
        core=core.name,
    )


def _core_row(measures: Measures, name: str, core: CoreUse) -> Html:
    return row([name, f"{core.cycles:,}", *(f"{core.ratio(pipe):.2f}" for pipe in measures.pipes)])


def _core_column(core: CoreUse, cycles: int) -> Html:
    periods = [block.end - block.start for block in core.blocks]
    if len(periods) > _MOST_WAVES:
        periods = [core.cycles]
    parts = [
        tag("div", style=f"height:{period / cycles:.1%};background:{colour}")
        for period, colour in zip(periods, cycle(_WAVE_COLOURS))
    ]
    title = say("profile/core-hover", "{core}: {cycles:,} cycles", core=_core_name(core), cycles=core.cycles)
    return tag("div", *parts, title=title, style="flex:1")
