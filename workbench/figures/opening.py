"""Which instruction to picture: one given by name, or one whose bar on a timeline was clicked."""

from __future__ import annotations

from bisect import bisect_right
from itertools import accumulate
from numbers import Integral
from typing import NamedTuple

from ..checks.batches import count_of
from ..machine.trace import Instruction
from ..messages import say
from .instructions import Picture
from .operands import grid_of
from .theme import Spec
from .views import View, by_variant

Which = str | tuple[str, int] | None


class Named(NamedTuple):
    """An instruction by its name in either language, or with no name a vector instruction. They count from 0."""

    name: str | None
    occurrence: int

    @classmethod
    def of(cls, which: object) -> Named:
        if which is None or isinstance(which, str):
            return cls(which, 0)
        match which:
            case (str() as name, Integral() as occurrence):
                return cls(name, int(occurrence))
        raise TypeError(
            say(
                "instruction/bad-name",
                "give an instruction as a name, or a name and an occurrence, such as 'add' or ('add', 1), not {given!r}",
                given=which,
            )
        )

    def _matches(self, instruction: Instruction) -> bool:
        if self.name is None:
            return grid_of(instruction) is not None
        return self.name.replace("_", "").lower() == instruction.op.replace("_", "")

    def find(self, views: list[View]) -> tuple[View, Instruction]:
        """In the first of these views that has any of that name. A LookupError says what they have instead."""
        for view in sorted(views, key=lambda view: view.is_twin):
            alike = [each for each in view.block.instructions if self._matches(each)]
            total = count_of(alike)
            if -total <= self.occurrence < total:  # in a long scalar loop, it is the batch that has it
                so_far = list(accumulate(count_of([each]) for each in alike))
                return view, alike[bisect_right(so_far, self.occurrence % total)]
            if alike:
                raise LookupError(
                    say(
                        "instruction/no-occurrence",
                        "the occurrences of {name} on {core} are 0..{last}, so there is no {occurrence}",
                        name=self.name,
                        core=view.place,
                        last=total - 1,
                        occurrence=self.occurrence,
                    )
                )
        names = dict.fromkeys(i.site.spelled(i.op) for view in views for i in view.block.instructions)
        raise LookupError(
            say(
                "instruction/none",
                "{core} ran no {name}; its instructions are: {names}",
                core=views[0].place,
                name=self.name or say("instruction/any-vector", "vector instruction"),
                names=", ".join(names) or say("instruction/no-names", "none"),
            )
        )


class _Clicked(NamedTuple):
    """An instruction by what outlasts a change of settings: the nth of its name from its line."""

    view: int
    line: tuple[str, int, str]
    occurrence: int


def _line_of(instruction: Instruction) -> tuple[str, int, str]:
    return instruction.site.file, instruction.site.line, instruction.op


def _button(text: str, action: str, enabled: bool = True) -> Spec:
    return {"text": text, "action": action, "enabled": enabled}


class Opening:
    """The picture under a timeline. It holds no instruction, and finds its own afresh in the views that are drawn."""

    def __init__(self, standing: Named | None = None) -> None:
        self._standing = standing  # what shows while nothing is clicked
        self._clicked: _Clicked | None = None
        self._pages = [0]  # the first repeat of each window so far
        self._next_step: int | None = None
        self.caption: list[str] = []

    def rewind(self) -> None:
        """Go back to the first repeat."""
        self._pages = [0]

    def handle(self, message: Spec, views: list[View]) -> None:
        """Follow a click on a bar of these views' timeline, or on one of the picture's buttons."""
        action = message["action"]
        if action == "later" and self._next_step is not None:
            self._pages.append(self._next_step)
        elif action == "earlier" and len(self._pages) > 1:
            self._pages.pop()
        elif action == "close":
            self._clicked = None
            self.rewind()
        elif action == "open":
            number, pipe_id, seq = message["bar"]
            self._open(views, number, views[number].block.by_pipe[pipe_id][seq - 1])
        elif action in ("previous", "next") and self._clicked and (found := self._find(views)):
            neighbour = _neighbour(*found, 1 if action == "next" else -1)
            if neighbour:
                self._open(views, self._clicked.view, neighbour)

    def _open(self, views: list[View], number: int, instruction: Instruction) -> None:
        line = _line_of(instruction)
        alike = [each for each in views[number].block.instructions if _line_of(each) == line]
        self._clicked = _Clicked(number, line, alike.index(instruction))
        self.rewind()

    def _find(self, views: list[View]) -> tuple[View, Instruction] | None:
        if self._clicked is None or self._clicked.view >= len(views):
            return None
        view = views[self._clicked.view]
        alike = [each for each in view.block.instructions if _line_of(each) == self._clicked.line]
        return (view, alike[self._clicked.occurrence]) if self._clicked.occurrence < len(alike) else None

    def plots(self, views: list[View]) -> list[Spec]:
        """The picture, if there is one. An instruction that these views lack is closed."""
        buttons = []
        if found := self._find(views):
            picture = Picture()
            picture.add(*found, self._pages[-1])
            buttons = [
                _button(say("instruction/previous", "‹ Previous"), "previous", bool(_neighbour(*found, -1))),
                _button(say("instruction/next", "Next ›"), "next", bool(_neighbour(*found, 1))),
                _button(say("instruction/close", "Close"), "close"),
            ]
        else:
            self._clicked = None
            if self._standing is None:
                return []
            picture = self._of_each_variant(self._standing, views)
        self._next_step, self.caption = picture.next_step, picture.caption
        if self._next_step is not None or len(self._pages) > 1:
            buttons[:0] = [
                _button(say("instruction/earlier", "▲ Rows"), "earlier", len(self._pages) > 1),
                _button(say("instruction/later", "▼ Rows"), "later", self._next_step is not None),
            ]
        return [picture.plot() | {"buttons": buttons, "standing": self._standing is not None}]

    def _of_each_variant(self, named: Named, views: list[View]) -> Picture:
        variants = by_variant(views)
        picture = Picture(len(variants))
        for variant, its_views in variants.items():
            try:
                found = named.find(its_views)
            except LookupError as error:
                picture.add_notice(f"{variant}: {error}" if variant else str(error))
            else:
                picture.add(*found, self._pages[-1])
        return picture


def _neighbour(view: View, instruction: Instruction, by: int) -> Instruction | None:
    """The instruction before or after it, in program order."""
    instructions = view.block.instructions
    number = instructions.index(instruction) + by
    return instructions[number] if 0 <= number < len(instructions) else None
