"""A chapter in another language. Its prose is replaced paragraph by paragraph, and its code stays as it is."""

import json
import re

from ..messages import languages

_PARAGRAPH = re.compile(r"^```.*?^```$|^(?!```)[^\n]+(?:\n(?!```)[^\n]+)*", re.DOTALL | re.MULTILINE)
_CODE = re.compile(r"```(?!text\b)")  # a fence of text is a diagram, which has words


def paragraphs(markdown: str) -> list[str]:
    """What there is to translate in a cell."""
    return [text for text in _PARAGRAPH.findall(markdown) if not _CODE.match(text)]


def translated_chapter(original: bytes, language: str) -> bytes:
    """The notebook without its stored outputs, since those are in English."""
    catalogue = languages.catalogue(language, has_ids=False)
    notebook = json.loads(original)
    for cell in notebook["cells"]:
        if cell["cell_type"] == "markdown":
            text = _PARAGRAPH.sub(
                lambda found: catalogue.get(("", found[0]), found[0]), "".join(cell["source"])
            )
            cell["source"] = text.splitlines(keepends=True)
        elif cell["cell_type"] == "code":
            cell["outputs"], cell["execution_count"] = [], None
    return (json.dumps(notebook, indent=1, ensure_ascii=False) + "\n").encode()
