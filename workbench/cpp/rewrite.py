"""The few edits that let an ordinary compiler take what the vendor's takes. None of them moves a line.

They work on preprocessed text, where comments and `#if 0` are gone and our headers have left markers.
"""

import re
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

_MARKER = re.compile(r'^# \d+ "(.*)".*\n', re.MULTILINE)
_ENTRY = re.compile(
    r"(template\s*<[^;{}]*>\s*)?(?:extern\s*\"C\"\s*)?\bwb_global\b[^;{}()]*?(\w+)\s*\(([^;{}]*)\)\s*([{;])"
)
_LAUNCH = re.compile(r"\b[\w:]+\s*(<[^;(){}]*>)?\s*<<<[^;]*?>>>(?=\s*\()")
_ASSERT = re.compile(r"wb_assert_begin(.*?)wb_assert_end(\s*;)?", re.DOTALL)
_REGISTER = re.compile(r'wb_register\("([^"]*)",\s*([^;()]*)\)')
_MEMBER_TEMPLATE = re.compile(
    r"(\.|->)\s*(?=(?:ReinterpretCast|AllocTensor|DeQue|EnQue|Get|GetWithOffset)\s*<)"
)
_KEYED_READ = re.compile(r"\(\d+UL == \((\w+)\)\)\s*\)\s*\{[^{}]*wb_tiling_type")
_AUTO_CALL = re.compile(r"(\bauto\s+\w+\s*=\s*)((?:this->)?[\w.]+\s*\((?:[^;(){}]|\([^;(){}]*\))*\))(?=\s*;)")
_STRING = r'"(?:\\.|[^"\\\n])*"' + r"|'(?:\\.|[^'\\\n])'"
_TOKEN = re.compile(rf"{_STRING}|::|[?:,;()\[\]{{}}]")
_CLASH = re.compile(
    r"error: (?:'[^'(]*?(\w+)(?:\(.*\)| \[\d*\])?' (?:redeclared as different|conflicts with)"
    r"|(?:ambiguating new|conflicting) declaration (?:of (?:C function )?)?'[^'(]*?(\w+)['(]"
    r"|redefinition of '(\w+)' as different kind"
    r"|reference to '(\w+)' is ambiguous)"
)
_SPECIALISATION = re.compile(r"template\s*<\s*>([^;{}()]*?\w)\s*(?:<([^;{}()<>,]*)>)?(\s*\()")


@dataclass(frozen=True)
class Entry:
    """A `__global__` function."""

    name: str
    parameters: dict[str, bool]  # by name, whether each is a pointer
    is_template: bool


def set_constants(
    files: Mapping[str, str], defines: Mapping[str, str]
) -> tuple[dict[str, str], dict[str, str]]:
    """Give the source's own constants of these names new values. Returns the files, and the other defines."""
    texts, rest = dict(files), {}
    for name, value in defines.items():
        constant = rf"^([ \t]*(?:(?:static|inline|constexpr|const)[ \t]+)+[\w:]+[ \t]+{name}[ \t]*=)[^;,\n]*"
        pattern = re.compile(
            rf"{constant}|^([ \t]*#[ \t]*define[ \t]+{name}(?=[ \t])).*(?<!\\)$", re.MULTILINE
        )
        holders = [file for file, text in texts.items() if pattern.search(text)]
        for file in holders:
            texts[file] = pattern.sub(r"\1\2 " + value.replace("\\", r"\\"), texts[file])
        if not holders:
            rest[name] = value
    return texts, rest


def _in_learners_code(text: str, edit: Callable[[str], str]) -> str:
    """The learner's files have relative paths, and all others absolute ones."""
    pieces, start, in_learners = [], 0, False
    for marker in _MARKER.finditer(text):
        enters_learners = not marker[1].startswith(("/", "<"))
        if enters_learners != in_learners:
            piece = text[start : marker.start()]
            pieces.append(edit(piece) if in_learners else piece)
            start, in_learners = marker.start(), enters_learners
    rest = text[start:]
    pieces.append(edit(rest) if in_learners else rest)
    return "".join(pieces)


def _line_ends(text: str) -> str:
    return "\n" * text.count("\n")


def _statement_is_open(before: str) -> bool:
    """Whether a semicolon is missing here. The chip's ASSERT is empty, so its own semicolon serves there."""
    before = _MARKER.sub("", before[-2000:]).rstrip()
    if not before.endswith(")"):
        return not before.endswith((";", "{", "}", ":", "else", "do", "wb_assert_end"))
    depth = 0
    for at in reversed(range(len(before))):
        depth += {")": 1, "(": -1}.get(before[at], 0)
        if not depth:
            return not re.search(r"\b(if|constexpr|for|while)\s*$", before[:at])
    return True


def _parameters(text: str) -> dict[str, bool]:
    while (flat := re.sub(r"<[^<>]*>", "", text)) != text:
        text = flat
    parts = [part.partition("=")[0] for part in text.split(",") if part.strip() not in ("", "void")]
    names = [re.search(r"[\w*&]\W*?[\s*&](\w+)\s*$", part) for part in parts]
    return {
        name[1].removeprefix("wb_") if name else f"argument{i}": "*" in parts[i]
        for i, name in enumerate(names)
    }


def _wrap_arms(code: str) -> str:
    """Pass both arms of each `?:` through wb::arm."""
    unclosed: list[str] = []

    def token(found: re.Match[str]) -> str:
        mark, closing = found[0], ""
        if mark in (":", ",", ";", ")", "]", "}"):
            while unclosed[-1:] == [":"]:
                closing += ")"
                unclosed.pop()
        if mark == ":" and unclosed[-1:] == ["?"]:
            unclosed[-1] = ":"
            return f"{closing}): ::wb::arm("
        if mark in ("?", "(", "[", "{"):
            unclosed.append(mark)
        elif mark in (")", "]", "}"):
            del unclosed[-1:]
        if mark == "?":
            return "? ::wb::arm("
        return closing + mark

    return _TOKEN.sub(token, code)


def _as_overload(found: re.Match[str]) -> str:
    """An explicit specialisation inside a class, as a constrained overload."""
    before, depth = found.string[: found.start()], 0
    for brace in reversed(list(re.finditer("[{}]", before))):
        depth += 1 if brace[0] == "}" else -1
        if depth < 0:
            if not re.search(r"\b(class|struct)\b[^;{}()]*$", before[: brace.start()]):
                break
            given = (found[2] or "").strip()
            if not given:
                head = "class = void>"
            elif re.fullmatch(r"\d\w*|true|false", given):
                head = f"{'int' if given[0].isdigit() else 'bool'} wb_V> requires (wb_V == {given})"
            else:
                head = f"class wb_T = {given}> requires std::is_same_v<wb_T, {given}>"
            return f"template <{head} {found[1]}{found[3]}"
    return found[0]


def repaired(text: str, errors: str) -> str:
    """The text with a way round those errors that the vendor's compiler would not have raised."""
    # The chip has no libc, so a learner may use its names for their own things.
    for name in {"".join(groups) for groups in _CLASH.findall(errors)}:
        if not name.startswith("wb_"):
            word = re.compile(rf"({_STRING})|(?<!std::)(?<!AscendC::)\b{name}\b")
            text = _in_learners_code(text, partial(word.sub, lambda found: found[1] or f"wb_own_{found[0]}"))
    if (
        re.search(r"error: .*(operands to '?\?:|conditional expression is ambiguous)", errors)
        and "::wb::arm(" not in text
    ):
        text = _in_learners_code(text, _wrap_arms)
    if "explicit specialization in non-namespace scope" in errors:
        text = _in_learners_code(text, partial(_SPECIALISATION.sub, _as_overload))
    return text


def kernel_text(
    text: str, tiling_type: str, asserts: bool, keep_main: bool = False
) -> tuple[str, list[Entry]]:
    """The text to compile, and its entries. Each is renamed, as it may share its name with a function of libc."""
    entries: list[Entry] = []
    registered: dict[str, str] = {}

    def entry(found: re.Match[str]) -> str:
        if found[4] == "{":
            entries.append(Entry(found[2], _parameters(_MARKER.sub("", found[3])), bool(found[1])))
        head = found.string[found.start() : found.start(2)]
        tail = found.string[found.start(2) : found.end()]
        return f"{head.replace('wb_global', '')}wb_entry_{tail}"

    def assertion(found: re.Match[str]) -> str:
        opening = ";" if _statement_is_open(found.string[: found.start()]) else ""
        return opening + (found[1] if asserts else _line_ends(found[1])) + (found[2] or ";")

    def register(found: re.Match[str]) -> str:
        registered[found[1]] = found[2].strip()
        return _line_ends(found[0])

    def edit(code: str) -> str:
        code = _MEMBER_TEMPLATE.sub(r"\g<0>template ", _ASSERT.sub(assertion, code))
        code = _AUTO_CALL.sub(r"\1::wb::copied(\2)", code)
        if not keep_main:
            code = _LAUNCH.sub(lambda found: f"::wb::ignore{_line_ends(found[0])}", code)
            code = re.sub(r"\b(int|int32_t)(\s+)main\b", r"static inline \1\2wb_unused_main", code)
        return _ENTRY.sub(entry, _REGISTER.sub(register, code))

    text = _in_learners_code(text, edit)
    chosen = registered.pop("", tiling_type)
    for condition, keyed in registered.items():
        chosen = f"std::conditional_t<({condition.replace('TILING_KEY_VAR', 'wb_key')}), {keyed}, {chosen or keyed}>"
    chosen = chosen or "wb_tiling_type"
    # Every branch is compiled whatever the key, so a struct that is read under `if (TILING_KEY_IS(k))` is k's.
    text = _KEYED_READ.sub(
        lambda found: found[0].replace("wb_tiling_type", chosen.replace("wb_key", found[1])), text
    )
    return text.replace("wb_tiling_type", chosen), entries


def without_aicore(text: str) -> str:
    """Only libclang is told which functions are marked."""
    return re.sub(r"\bwb_aicore\b", "", text)


def with_watches(text: str, watches: Sequence[tuple[int, int, str]]) -> str:
    """Pass expressions through wb_watch.h. Each is given by its offsets in bytes, and the type that it must fit."""
    insertions = []
    for place, (start, end, narrow) in enumerate(watches):
        opening = f" ::wb::watched<{place}, ::{narrow}>(" if narrow else f" ::wb::updated<{place}>("
        insertions += [
            (start, -end, opening),
            (end, -sys.maxsize, ")"),
        ]  # at one offset: closings, then the longest
    data = bytearray(text.encode("utf-8", "surrogateescape"))
    for offset, _, words in sorted(insertions, reverse=True):
        data[offset:offset] = words.encode()
    return data.decode("utf-8", "surrogateescape")
