"""What changed from the first of several runs to the last."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable
from typing import NamedTuple

from ...messages import say
from . import words
from .markup import Html, folded, join, kind_name, page, path_bar, row, section, table, tag
from .path import KINDS
from .single import Profile, body

_TOP_LINES = 8
_TOP_LINES_AS_TEXT = 3


class _Figure(NamedTuple):
    """One row of the comparison, with a value for each run."""

    name: str
    values: list[float]
    form: Callable[[float], str] = "{:,}".format
    kind: str = ""  # of the critical path, if it is one

    @property
    def change(self) -> str:
        first, last = self.values[0], self.values[-1]
        if self.form(first) == self.form(last) or not first:
            return ""
        if last >= 2 * first:
            return words.times(last / first)
        return f"{last / first - 1:+.1%}".replace("-", "−")


class Changes:
    """`profiles` has the profile of each run, by label."""

    def __init__(self, profiles: dict[str, Profile], shown: dict[str, Profile]) -> None:
        self.profiles = profiles
        self._shown = shown  # the same, by their labels in the learner's language
        self._timed = {label: each for label, each in self._shown.items() if not each.problem}

    def _headline(self) -> str:
        (before, first), *_, (after, last) = self._timed.items()
        fields = {"before": before, "after": after, "old": first.cycles, "new": last.cycles}
        if first.cycles == last.cycles:
            return say(
                "profile/same-time",
                "{before} → {after}: {old:,} → {new:,} cycles, no change (model estimates)",
                **fields,
            )
        if last.cycles < first.cycles:
            return say(
                "profile/faster",
                "{before} → {after}: {old:,} → {new:,} cycles, {ratio} as fast (model estimates)",
                ratio=words.times(first.cycles / last.cycles),
                **fields,
            )
        return say(
            "profile/slower",
            "{before} → {after}: {old:,} → {new:,} cycles, {ratio} as long (model estimates)",
            ratio=words.times(last.cycles / first.cycles),
            **fields,
        )

    def _doubts(self) -> list[str]:
        said = {label: each.problem or words.doubt(each) for label, each in self._shown.items()}
        return [f"{label}: {text}" for label, text in said.items() if text]

    def _figures(self) -> list[_Figure]:
        runs = list(self._timed.values())
        figures = [_Figure(say("profile/row-cycles", "cycles"), [each.cycles for each in runs])]
        figures += [
            _Figure(words.KIND_NAMES[kind](), [each.path_by_kind[kind] for each in runs], kind=kind)
            for kind in KINDS
        ]
        if all(each.floor for each in runs):
            figures += [
                _Figure(say("profile/row-floor", "floor, on the whole chip"), [each.floor for each in runs]),
                _Figure(
                    say("profile/row-distance", "distance from the floor"),
                    [each.distance for each in runs],
                    words.times,
                ),
            ]
        figures += [
            _Figure(say("profile/row-cores", "cores"), [len(each.cores) for each in runs]),
            _Figure(say("profile/row-transfers", "transfers"), [each.run.transfers() for each in runs]),
            _Figure(say("profile/row-read", "bytes from GM"), [each.run.bytes_moved("GM") for each in runs]),
            _Figure(
                say("profile/row-written", "bytes to GM"), [each.run.bytes_moved(None, "GM") for each in runs]
            ),
            _Figure(say("profile/row-hbm", "bytes that HBM moved"), [each.run.hbm_bytes for each in runs]),
        ]
        return [figure for figure in figures if any(figure.values)]

    def _ratios(self) -> list[_Figure]:
        runs = [words.ratios(each) for each in self._timed.values()]
        names = dict.fromkeys(name for ratios in runs for name in ratios)
        return [_Figure(name, [ratios.get(name, 0) for ratios in runs], "{:.2f}".format) for name in names]

    def _lines(self) -> list[_Figure]:
        """Cycles on the critical path, the largest change first. Lines are matched by text, since edits move them."""
        tallies: list[Counter[str]] = []
        for each in self._timed.values():
            tallies.append(Counter())
            for line in each.lines:
                tallies[-1][line.site.text or str(line.site)] += line.critical
        texts = dict.fromkeys(text for tally in tallies for text in tally)
        figures = [_Figure(text, [tally[text] for tally in tallies]) for text in texts]
        changed = [figure for figure in figures if len(set(figure.values)) > 1]
        return sorted(changed, key=lambda figure: max(figure.values) - min(figure.values), reverse=True)

    def _advice_gone(self) -> list[str]:
        first, *_, last = self._timed.values()
        left = {finding.rule for finding in last.advice}
        gone = dict.fromkeys(finding.rule for finding in first.advice if finding.rule not in left)
        if not gone:
            return []
        return [say("profile/advice-gone", "Advice that is gone: {rules}", rules=", ".join(gone))]

    def __repr__(self) -> str:
        if len(self._timed) < 2:
            return "\n".join(f"{label}: {each!r}" for label, each in self._shown.items())
        figures = [figure for figure in self._figures() if len(set(figure.values)) > 1]
        lines = [self._headline(), *self._doubts()]
        for figure in figures:
            indent = "    " if figure.kind else "  "
            lines.append(f"{indent}{figure.name}: {' → '.join(map(figure.form, figure.values))}")
        if changed := self._lines()[:_TOP_LINES_AS_TEXT]:
            lines.append(say("profile/text-lines-changed", "On the critical path:"))
            lines += [f"  {' → '.join(map(line.form, line.values))} | {line.name}" for line in changed]
        *_, last = self._timed.values()
        lines += self._advice_gone()
        lines += [
            say("profile/advice-left", "Advice for the last run: {advice}", advice=words.advice(finding))
            for finding in last.advice
        ]
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        if len(self._timed) < 2:
            return page(
                *(join([tag("p", tag("b", label)), body(each)]) for label, each in self._shown.items())
            )
        *_, last = self._timed.values()
        return page(
            tag("p", tag("b", self._headline())),
            *(tag("p", text, css="wb-wrong") for text in self._doubts()),
            *(tag("p", text) for text in self._advice_gone()),
            *(Html(finding._repr_html_()) for finding in last.advice),
            self._bars(),
            tag("div", self._figure_table(), self._line_table(), css="wb-columns"),
            *(
                folded(say("profile/whole", "the whole profile of “{label}”", label=label), body(each))
                for label, each in self._timed.items()
            ),
        )

    def _bars(self) -> Html:
        longest = max(each.cycles for each in self._timed.values())
        rows = [
            row([label, f"{each.cycles:,}", path_bar(each.path_by_kind, longest)])
            for label, each in self._timed.items()
        ]
        return tag("table", tag("tbody", *rows), css="wb-named wb-bars")

    def _table(self, rows: Iterable[Html], css: str) -> Html:
        return table(["", *self._timed, say("profile/head-change", "change")], rows, css)

    def _figure_table(self) -> Html:
        rows = [
            row([kind_name(each.kind) if each.kind else each.name, *map(each.form, each.values), each.change])
            for each in self._figures() + self._ratios()
        ]
        return section(say("profile/figures", "Figures"), "", self._table(rows, "wb-named"))

    def _line_table(self) -> str:
        rows = [
            row([tag("code", each.name), *map(each.form, each.values), _difference(each.values)])
            for each in self._lines()[:_TOP_LINES]
        ]
        if not rows:
            return ""
        return section(
            say("profile/lines-changed", "Lines that changed most"),
            say("profile/lines-changed-note", "Cycles on the critical path."),
            self._table(rows, "wb-named"),
        )


def _difference(values: list[float]) -> str:
    return f"{values[-1] - values[0]:+,}".replace("-", "−")
