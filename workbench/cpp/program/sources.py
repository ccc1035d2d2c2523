"""Reading a program's files, with all that their #includes reach. Nothing is written."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from ...messages import say
from ..diagnostics import Sources
from ..project import MAX_SOURCES, ProjectError, decode

_INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*(["<])([^">\n\0]+)[">]', re.MULTILINE)
_LAUNCH_HEADER = re.compile(r"aclrtlaunch_(\w+)\.h")
_LAUNCH_FUNCTION = """#pragma once
template <class... A> uint32_t aclrtlaunch_{0}(::wb::Blocks blocks, aclrtStream stream, const A&... values) {{
    return ::wb::launch_by_name("{0}", blocks, stream, values...);
}}"""

PathName = str | os.PathLike[str]


def _whole(path: PathName) -> Path:
    return Path(os.path.abspath(os.path.expanduser(path)))


def read_program(paths: Sequence[PathName], include: Sequence[PathName]) -> tuple[Sources, list[str]]:
    """All the sources, and the names among them of the files to compile."""
    units, folders = list(dict.fromkeys(map(_whole, paths))), [_whole(folder) for folder in include]
    if not units:
        raise ProjectError(say("program/no-files", "a program needs at least one file"))
    for path in paths:
        if not _whole(path).is_file():
            raise ProjectError(say("program/not-a-file", "there is no file {path}", path=path))
    for folder in include:
        if not _whole(folder).is_dir():
            raise ProjectError(
                say("program/not-a-folder", "there is no folder {path} to include from", path=folder)
            )

    texts = _with_headers(units, folders)
    origin = Path(os.path.commonpath([*folders, *(file.parent for file in texts)]))
    # The build searches the folder of every file, in order, so an empty one stands for each -I.
    texts = {folder / ".searched": "" for folder in folders} | texts
    files = {file.relative_to(origin).as_posix(): text for file, text in texts.items()}
    return Sources(files, str(origin)), [unit.relative_to(origin).as_posix() for unit in units]


def _with_headers(units: list[Path], folders: list[Path]) -> dict[Path, str]:
    texts: dict[Path, str] = {}
    waiting, room = list(units), MAX_SOURCES
    while waiting:
        file = waiting.pop(0)
        if file in texts:
            continue
        with file.open("rb") as stream:
            data = stream.read(room + 1)
        room -= len(data)
        if room < 0:
            raise ProjectError(
                say(
                    "program/too-much-source",
                    "the program has more than {most} MiB of source text",
                    most=MAX_SOURCES // 2**20,
                )
            )
        texts[file] = decode(data)
        for mark, name in _INCLUDE.findall(texts[file]):
            if os.path.isabs(name):  # the compiler finds it where it is
                continue
            homes = [file.parent, *folders, *(unit.parent for unit in units)] if mark == '"' else folders
            places = (Path(os.path.normpath(home / name)) for home in homes)
            waiting += [place for place in places if os.path.isfile(place)][:1]
    return texts


def launch_headers(sources: Sources) -> dict[str, str]:
    """Each aclrtlaunch_<kernel>.h that the program includes. The vendor's build generates them too."""
    names = (name for text in sources.files.values() for _, name in _INCLUDE.findall(text))
    found = filter(None, map(_LAUNCH_HEADER.fullmatch, names))
    return {header[0]: _LAUNCH_FUNCTION.format(header[1]) for header in found}
