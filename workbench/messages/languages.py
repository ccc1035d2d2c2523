"""Which language the workbench speaks, and the catalogues that hold its words in that language.

`locale/<language>/` has gettext files: `messages*.po` for the package, where a message's id is its context, and one
for each chapter, whose texts have no id.
"""

import os
import tomllib
from functools import cache
from pathlib import Path

LANGUAGES = ("en", "zh")
VARIABLE = "WORKBENCH_LANGUAGE"
SETTINGS = "workbench.toml"  # beside translated chapters, it names their language
LOCALE = Path(__file__).resolve().parents[1] / "locale"

Catalogue = dict[tuple[str, str], str]  # by id and English text


def named(name: object) -> str | None:
    """The language that a name such as "zh", "zh_CN" or "en-GB" stands for."""
    language = str(name).lower().replace("-", "_").partition("_")[0]
    return language if language in LANGUAGES else None


def of_folder(folder: Path) -> str | None:
    """The language in which `workbench init` wrote this folder, if it is not English."""
    try:
        return named(tomllib.loads((folder / SETTINGS).read_text("utf-8-sig"))["language"])
    except (OSError, ValueError, KeyError):
        return None


@cache
def current() -> str:
    """The environment decides, then the folder in which Python started, and otherwise it is English."""
    return named(os.environ.get(VARIABLE)) or of_folder(Path()) or "en"


def tag() -> str:
    """The current language as HTML names it. A browser picks its fonts by this."""
    return {"zh": "zh-CN"}.get(current(), current())


def choose(language: str) -> None:
    """Speak this language from now on, here and in the processes that start from here."""
    os.environ[VARIABLE] = language
    current.cache_clear()


@cache
def catalogue(language: str, has_ids: bool) -> Catalogue:
    """The package's messages, or else the chapters' texts."""
    if language == "en":
        return {}
    import polib  # English needs only the standard library

    found = {}
    for path in sorted((LOCALE / language).glob("messages*.po" if has_ids else "[0-9]*.po")):
        for entry in polib.pofile(str(path)).translated_entries():
            found[entry.msgctxt or "", entry.msgid] = entry.msgstr or entry.msgstr_plural[0]
    return found


def look_up(message_id: str, text: str) -> str | None:
    """The text in the current language, if its catalogue has it."""
    return catalogue(current(), bool(message_id)).get((message_id, text))
