"""The exercises of the book as a whole: how many of them are solved."""

from collections.abc import Mapping
from dataclasses import dataclass
from html import escape

from ..messages import say
from .record import Record


@dataclass(frozen=True, repr=False)
class Progress:
    """`solved` of `total`. `chapters` maps each chapter to its exercises, and each of those to whether it is solved."""

    chapters: Mapping[str, Mapping[str, bool]]
    trouble: str = ""  # why progress is not being saved

    @property
    def solved(self) -> int:
        return sum(sum(exercises.values()) for exercises in self.chapters.values())

    @property
    def total(self) -> int:
        return sum(map(len, self.chapters.values()))

    def _headline(self) -> str:
        return say("progress/total", "Solved: {solved} of {total}.", solved=self.solved, total=self.total)

    def _rows(self) -> list[tuple[str, str, str]]:
        rows = []
        for chapter, exercises in self.chapters.items():
            count = say(
                "progress/count", "{solved} of {total}", solved=sum(exercises.values()), total=len(exercises)
            )
            marked = [f"✓ {name}" if solved else name for name, solved in exercises.items()]
            rows.append((chapter, count, ", ".join(marked)))
        return rows

    def __repr__(self) -> str:
        width = max(map(len, self.chapters))
        rows = [f"{chapter:{width}}  {count}  {names}" for chapter, count, names in self._rows()]
        return "\n".join([self._headline(), *rows, self.trouble]).rstrip()

    def _repr_html_(self) -> str:
        rows = ""
        for chapter, count, names in self._rows():
            rows += (
                f'<tr><td style="text-align:left">{escape(chapter)}</td>'
                f'<td style="white-space:nowrap">{escape(count)}</td>'
                f'<td style="text-align:left">{escape(names)}</td></tr>'
            )
        return (
            f'<div class="tex2jax_ignore mathjax_ignore"><b>{escape(self._headline())}</b> {escape(self.trouble)}'
            f'<table style="margin:4px 0;table-layout:auto">{rows}</table></div>'
        )


@dataclass
class Book:
    """The chapter of each exercise, and the learner's record."""

    chapter_of: Mapping[str, str]
    record: Record

    def progress(self, chapter: str | None = None) -> Progress:
        solved = self.record.solved()
        chapters: dict[str, dict[str, bool]] = {}
        for name, home in self.chapter_of.items():
            chapters.setdefault(home, {})[name] = name in solved
        if chapter is None:
            return Progress(chapters, self.record.trouble)
        if chapter not in chapters:
            raise KeyError(
                say(
                    "progress/unknown-chapter",
                    "there is no chapter {chapter!r} with exercises; choose from {choices}",
                    chapter=chapter,
                    choices=", ".join(chapters),
                )
            )
        return Progress({chapter: chapters[chapter]}, self.record.trouble)

    def standing(self, name: str, passed: bool) -> str:
        """The line of progress on the card of an exercise."""
        book = self.progress()
        chapter = book.chapters[self.chapter_of[name]]
        sentences = [
            say(
                "progress/card",
                "Solved: {here} of {all_here} in this chapter, {solved} of {total} in the book.",
                here=sum(chapter.values()),
                all_here=len(chapter),
                solved=book.solved,
                total=book.total,
            )
        ]
        if chapter[name] and not passed:
            sentences.append(say("progress/solved-before", "That counts this one, which another run solved."))
        return " ".join([*sentences, book.trouble]).rstrip()
