"""All that there is to translate. `python tests/catalogue.py [NAME ...]` brings the catalogues up to date with it."""

import ast
import json
import re
import sys
from pathlib import Path
from string import Formatter

import polib

from workbench.cli.translating import paragraphs
from workbench.exercises.tasks import EXERCISES
from workbench.messages import languages

PACKAGE = Path(__file__).resolve().parents[1] / "workbench"
CHAPTERS = sorted((PACKAGE.parent / "notebooks").glob("*.ipynb"))
TEMPLATE = "python-brace-format"
_PARTS = {  # the catalogues of messages, by the folders that they serve. All others go in "messages"
    "messages-asc": ("asc",),
    "messages-checks": ("checks", "messages", "machine"),
    "messages-cpp": ("cpp", "cli"),
}
_HEADER = {
    "Project-Id-Version": "ascendc-workbench",
    "Language": "zh_CN",
    "Last-Translator": "model-translated",
    "Content-Type": "text/plain; charset=utf-8",
    "Plural-Forms": "nplurals=1; plural=0;",
}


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


def _messages_of(path):
    calls = [node for node in ast.walk(ast.parse(path.read_text("utf-8"))) if isinstance(node, ast.Call)]
    for call in sorted(calls, key=lambda call: call.lineno):
        if callee(call) in ("say", "say_count", "Phrase", "Mistake"):
            name, *texts = map(ast.literal_eval, strings_of(call))
            if callee(call) == "say_count":
                yield polib.POEntry(msgctxt=name, msgid=texts[0], msgid_plural=texts[1], flags=[TEMPLATE])
            else:
                yield from (
                    polib.POEntry(msgctxt=name, msgid=text, flags=[TEMPLATE]) for text in texts if text
                )


def is_prose(text):
    """Two words in a row or a capitalised one, and nothing that looks like code."""
    has_words = re.search(r"[A-Za-z]{2},? +[A-Za-z\d]|[A-Za-z\d] +[A-Za-z]{2}|^[A-Z][a-z]+$", text)
    return bool(has_words) and not re.search(r";\s*$|;\n|\w\(|[{}]|#include|using namespace", text)


def python_cells(path):
    cells = json.loads(path.read_text("utf-8"))["cells"]
    texts = ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]
    return [ast.parse(text) for text in texts if not text.startswith(("%", "!"))]


def _strings_in(node):
    """What a cell may show: the text of each `wb.translate`, and any other string that reads as prose."""
    children = list(ast.iter_child_nodes(node))
    if isinstance(node, ast.Call) and callee(node) == "translate" and isinstance(node.args[0], ast.Constant):
        yield polib.POEntry(msgid=node.args[0].value, flags=[TEMPLATE] if node.keywords else [])
        children = node.keywords
    elif isinstance(node, ast.Constant) and isinstance(node.value, str) and is_prose(node.value):
        yield polib.POEntry(msgid=node.value)
    elif isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):  # a docstring
        children = []
    elif isinstance(node, ast.JoinedStr):
        children = [part for part in node.values if not isinstance(part, ast.Constant)]
    for child in children:
        yield from _strings_in(child)


def _texts_of(path):
    for cell in json.loads(path.read_text("utf-8"))["cells"]:
        if cell["cell_type"] == "markdown":
            yield from (polib.POEntry(msgid=text) for text in paragraphs("".join(cell["source"])))
    for tree in python_cells(path):
        yield from _strings_in(tree)
    for exercise in EXERCISES.values():
        if exercise.chapter == path.stem:
            texts = [exercise.task, *exercise.hints, exercise.reasoning]
            yield from (polib.POEntry(msgid=text) for text in texts if text)


def key(entry):
    return entry.msgctxt or "", entry.msgid


def extract():
    """For the name of each catalogue, its entries by key, untranslated."""
    found = {name: [] for name in ("messages", *_PARTS)}
    for path in sources():
        folder = path.relative_to(PACKAGE).parts[0]
        name = next((name for name, folders in _PARTS.items() if folder in folders), "messages")
        found[name] += _messages_of(path)
    found |= {path.stem: list(_texts_of(path)) for path in CHAPTERS}
    return {name: {key(entry): entry for entry in entries} for name, entries in found.items()}


def path_of(name):
    return languages.LOCALE / "zh" / f"{name}.po"


def stored(name):
    """The entries of a catalogue as it stands, by key."""
    return {key(entry): entry for entry in polib.pofile(str(path_of(name)))} if path_of(name).exists() else {}


def translation(entry):
    return entry.msgstr or entry.msgstr_plural.get(0, "")


def placeholders(text, is_template):
    """What a translation must keep: a template's fields with their formats, and inline code and links in any text."""
    fields = {part[1:] for part in Formatter().parse(text) if part[1] is not None} if is_template else set()
    return fields | set(re.findall(r"(?<!`)`[^`\n]+`|\]\([^)\s]+\)", text))


def update(name, entries, known):
    """Write a catalogue with these entries. Each keeps the translation that is known for the very same English."""
    catalogue = polib.POFile(wrapwidth=0)
    catalogue.metadata = _HEADER
    for entry in entries.values():
        text = known.get(key(entry), "")
        if entry.msgid_plural:
            entry.msgstr_plural = {0: text}
        else:
            entry.msgstr = text
        catalogue.append(entry)
    path_of(name).parent.mkdir(parents=True, exist_ok=True)
    catalogue.save(str(path_of(name)))
    return len(catalogue) - len(catalogue.translated_entries())


def known_translations(names):
    """A message may have moved to another catalogue. The last name has the last word."""
    entries = [entry for name in names for entry in stored(name).values()]
    return {key(entry): translation(entry) for entry in entries if translation(entry)}


def main(*names):
    wanted = extract()
    known = {name: known_translations([*wanted, name]) for name in names or wanted}
    for name in known:
        print(f"{name}.po: {update(name, wanted[name], known[name])} left to translate")


if __name__ == "__main__":
    main(*sys.argv[1:])
