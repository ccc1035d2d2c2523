"""Extract every message of the package into a gettext template: `python tests/catalogue.py [FILE.pot]`."""

import ast
import sys
from pathlib import Path

from babel.messages.catalog import Catalog
from babel.messages.extract import extract_from_file
from babel.messages.frontend import parse_keywords
from babel.messages.pofile import write_po

PACKAGE = Path(__file__).resolve().parents[1] / "workbench"

# A keyword has one meaning in a pass, so the hints of mistakes need a second.
_PASSES = (["say:1c,2", "say_count:1c,2,3", "Phrase:1c,2", "Mistake:1c,2"], ["Mistake:1c,3"])


def sources():
    """Every module but the one that defines `say`."""
    return [path for path in sorted(PACKAGE.rglob("*.py")) if path != PACKAGE / "messages" / "templates.py"]


def callee(call):
    """The last name of what is called: `say` in both `say(...)` and `messages.say(...)`."""
    return getattr(call.func, "id", None) or getattr(call.func, "attr", None)


def strings_of(call):
    """The arguments that hold a message's id and templates."""
    if callee(call) == "Mistake":
        named = [keyword.value for keyword in call.keywords if keyword.arg in ("message", "hint")]
        return [*call.args[:3], *named]
    return call.args[: 3 if callee(call) == "say_count" else 2]


def _read_calls(file, keywords, comment_tags, options):
    """A reader for Babel. Its own would take `severity="warning"` for a hint, and skips f-strings on 3.11."""
    for node in ast.walk(ast.parse(file.read())):
        if isinstance(node, ast.Call) and callee(node) in keywords:
            strings = tuple(ast.literal_eval(string) or None for string in strings_of(node))
            yield node.lineno, callee(node), strings, []


def extract():
    """The catalogue of all messages, untranslated. A message's id is its context."""
    catalogue = Catalog(project="ascendc-workbench", domain="workbench")
    for path in sources():
        name = path.relative_to(PACKAGE.parent).as_posix()
        for keywords in _PASSES:
            for line, message, _, context in extract_from_file(_read_calls, path, parse_keywords(keywords)):
                catalogue.add(message, locations=[(name, line)], context=context)
    return catalogue


def main(destination="build/workbench.pot"):
    catalogue = extract()
    Path(destination).parent.mkdir(parents=True, exist_ok=True)
    with open(destination, "wb") as file:
        write_po(file, catalogue, width=110, sort_by_file=True)
    print(f"wrote {len(catalogue)} messages to {destination}")


if __name__ == "__main__":
    main(*sys.argv[1:])
