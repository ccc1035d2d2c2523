"""Questions that take a guess, and only then show what the run gave."""

from collections.abc import Mapping, Sequence
from html import escape
from numbers import Real
from typing import Any

import ipywidgets
import numpy as np

from ..figures.lasting import Lasting
from ..messages import say, say_count, translate
from ..results.run import Run


def _shown(option: object) -> str:
    return translate(str(option))


class Prediction(ipywidgets.VBox):
    """One question. `guess` is its control, `reveal` its button and `outcome` the text beside them."""

    def __init__(self, question: str, answer: Any, why: str = "") -> None:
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
        self._question, self._value, self._why = translate(question), value, translate(why)
        width = {"width": "160px"}
        self.guess = (
            ipywidgets.Dropdown(
                options=[(_shown(option), option) for option in options], value=None, layout=width
            )
            if options
            else ipywidgets.Text(placeholder=say("predict/placeholder", "a number"), layout=width)
        )
        self.reveal = ipywidgets.Button(description=say("predict/compare", "Compare"))
        self.outcome = ipywidgets.HTML()
        self.reveal.on_click(self._compare)
        self.guess.observe(lambda _: setattr(self.outcome, "value", ""), "value")
        asked = ipywidgets.HTML(f'<div style="line-height:1.4;margin-top:6px">{escape(self._question)}</div>')
        self.reveal.layout.flex = self.guess.layout.flex = "none"
        super().__init__([asked, ipywidgets.HBox([self.guess, self.reveal, self.outcome])])

    def _answer(self) -> str:
        if not isinstance(self.guess, ipywidgets.Text):
            return _shown(self._value)
        return f"{self._value:,}" if isinstance(self._value, int | np.integer) else f"{self._value:,.4g}"

    def __repr__(self) -> str:
        return f"{self._question} {self._answer()}"

    def _unanswered(self) -> str:
        """The question and its options, as an item of an HTML list."""
        text = self._question
        if isinstance(self.guess, ipywidgets.Dropdown):
            text += f" ({' / '.join(label for label, _ in self.guess.options)})"
        return f"<li>{escape(text)}</li>"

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
        said = say(
            "predict/outcome",
            "You said <b>{guess}</b>, and the run gave <b>{value}</b>.",
            guess=escape(_shown(guess)),
            value=escape(self._answer()),
        )
        text = f"✓ {said}" if right else f"✗ {said} {escape(self._why)}"
        self.outcome.value = f'<div style="line-height:1.4;padding:4px 6px">{text.strip()}</div>'


class _Questions(Lasting, ipywidgets.VBox):
    """Its text form has the answers, so that nbval holds them. A reader is shown the HTML form, which has none."""

    def _html_form(self) -> str:
        items = "".join(question._unanswered() for question in self.children)
        advice = say("predict/not-live", "Run the chapter to compare your guesses with the answers.")
        return f'<div class="tex2jax_ignore mathjax_ignore"><ol>{items}</ol><i>{escape(advice)}</i></div>'

    def __repr__(self) -> str:
        heading = say_count(
            "predict/questions",
            "{count} question, with its answer:",
            "{count} questions, with answers:",
            len(self.children),
        )
        return "\n".join([heading, *map(repr, self.children)])


class _Postponed(Lasting, ipywidgets.VBox):
    """Stands in for questions that the kernel cannot answer."""

    def __init__(self, run: Run) -> None:
        self._text = say(
            "predict/postponed",
            "These questions are about a kernel that works. Mend yours, and run this cell again. It gives: {outcome}",
            outcome=run.outcome,
        )
        super().__init__([ipywidgets.HTML(escape(self._text))])

    def __repr__(self) -> str:
        return self._text


def predict(
    questions: Mapping[str, Any], why: Sequence[str] = (), about: Run | None = None
) -> ipywidgets.VBox:
    """Ask `{"question": answer}`. An answer is a bool, a number, or `(value, options)`. A float is right within 10%.

    `why` has a sentence for each question, which follows a wrong guess. If the run that the questions are `about`
    has not passed, they wait until it does.
    """
    if why and len(why) != len(questions):
        raise ValueError(say("predict/why-count", "why must have one sentence for each question"))
    if about is not None and not about.passed:
        return _Postponed(about)
    reasons = why or [""] * len(questions)
    return _Questions(
        [Prediction(*item, reason) for item, reason in zip(questions.items(), reasons, strict=True)]
    )
