"""Questions that take a guess, and only then show what the run gave."""

from collections.abc import Mapping
from html import escape
from numbers import Real
from typing import Any

import ipywidgets
import numpy as np

from ..messages import say, say_count


class Prediction(ipywidgets.VBox):
    """One question. `guess` is its control, `reveal` its button and `outcome` the text beside them."""

    def __init__(self, question: str, answer: Any) -> None:
        value, options = answer if isinstance(answer, tuple) else (answer, None)
        if isinstance(value, bool | np.bool_):
            yes, no = say("predict/yes", "yes"), say("predict/no", "no")
            value = yes if value else no
            options = [yes, no]
        answerable = value in options if options else isinstance(value, Real)
        if not answerable:
            raise ValueError(
                say(
                    "predict/bad-answer",
                    "the answer to {question!r} must be a bool, a number, or (one of the options, options)",
                    question=question,
                )
            )
        self._value = value
        width = {"width": "160px"}
        self.guess = (
            ipywidgets.Dropdown(options=options, value=None, layout=width)
            if options
            else ipywidgets.Text(placeholder=say("predict/placeholder", "a number"), layout=width)
        )
        self.reveal = ipywidgets.Button(description=say("predict/compare", "Compare"))
        self.outcome = ipywidgets.HTML()
        self.reveal.on_click(self._compare)
        self.guess.observe(lambda _: setattr(self.outcome, "value", ""), "value")
        asked = ipywidgets.HTML(f'<div style="line-height:1.4;margin-top:6px">{escape(question)}</div>')
        super().__init__([asked, ipywidgets.HBox([self.guess, self.reveal, self.outcome])])

    def _compare(self, _button: ipywidgets.Button) -> None:
        guess, value = self.guess.value, self._value
        if guess is None or guess == "":
            self.outcome.value = say("predict/no-guess", "Make a guess first.")
            return
        right = guess == value
        if isinstance(self.guess, ipywidgets.Text):
            try:
                number = float(guess.replace(",", "").rstrip("% "))
            except ValueError:
                self.outcome.value = say(
                    "predict/not-a-number", "{guess} is not a number.", guess=escape(guess)
                )
                return
            whole = isinstance(value, int | np.integer)
            right = number == value if whole else abs(number - value) <= 0.1 * abs(value)
            value = f"{value:,}" if whole else f"{value:,.4g}"
        said = say(
            "predict/outcome",
            "You said <b>{guess}</b>, and the run gave <b>{value}</b>.",
            guess=escape(str(guess)),
            value=escape(str(value)),
        )
        self.outcome.value = f"{'✓' if right else '✗'} {said}"


class _Questions(ipywidgets.VBox):
    def __repr__(self) -> str:
        return say_count(
            "predict/questions",
            "<predict: {count} question>",
            "<predict: {count} questions>",
            len(self.children),
        )


def predict(questions: Mapping[str, Any]) -> ipywidgets.VBox:
    """Ask `{"question": answer}`. An answer is a bool, a number, or `(value, options)`. A float is right within 10%."""
    return _Questions([Prediction(question, answer) for question, answer in questions.items()])
