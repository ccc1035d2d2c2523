"""The steps of a build. What all builds share is made once: a precompiled base, and the runtime's object."""

import os
import re
import signal
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from . import base, cache, compiler
from .compiler import INCLUDE, execute

Done = subprocess.CompletedProcess[str]

_HEADER_REFUSED = re.compile(r"\bPCH\b|precompiled header|\.gch\b|internal compiler error")
_LINK_FAILED = re.compile(r"^collect2: .*error|linker command failed", re.MULTILINE)

_latest_base: dict[str, base.Base] = {}  # by the key of its source
_not_precompiled: set[str] = set()  # the keys of bases that this compiler failed to write or to load


def preprocess(
    files: Mapping[str, str], mains: Sequence[str], header: str, prelude: str, stubs: Mapping[str, str]
) -> Done:
    """Work on a copy of the files. In the output, the base is folded. `stubs` stand for headers of the vendor's."""
    ahead = base.opening_files(header, prelude, files.values())
    recipe = compiler.key(ahead[base.FILE])
    known = _latest_base.get(recipe)
    command = [*compiler.command(), "-E", "-xc++", f"-I{INCLUDE}"]
    with tempfile.TemporaryDirectory(prefix="workbench-") as folder:
        copies = {f"src/{name}": text for name, text in files.items()}
        copies |= {f"stubs/{name}": text for name, text in stubs.items()}
        for name, text in (copies | ahead).items():
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, name).write_text(text + "\n", "utf-8")
        if known and (kept := _kept_header(known)):
            Path(folder, f"{base.FILE}.gch").symlink_to(kept)  # g++ looks for it beside the header
            command += ["-g1", "-fno-working-directory", "-fpch-preprocess"]
        homes = dict.fromkeys(os.path.dirname(name) for name in (*mains, *files))
        command += [*(f"-I./{home}" for home in homes), f"-I{folder}/stubs"]
        command += [word for name in ahead for word in ("-include", f"{folder}/{name}")]
        command += [word for name in mains[:-1] for word in ("-include", f"./{name}")]
        done = execute([*command, f"./{mains[-1]}"], folder=f"{folder}/src")
    if not done.returncode:
        done.stdout = base.folded(done.stdout.replace(folder, "/workbench"), ahead[base.FILE], known)
        if its_base := base.of(done.stdout):
            _latest_base[recipe] = its_base
    return done


def empty_text(header: str) -> str:
    """An empty file after the usual form of one of our headers."""
    return preprocess({"empty.cpp": ""}, ["empty.cpp"], header, "", {}).stdout


def _kept_header(its_base: base.Base) -> Path | None:
    key = compiler.key(its_base.checksum)
    return None if key in _not_precompiled else cache.find_header(key, ".gch")


def _new_header(its_base: base.Base) -> Path | None:
    """A base as g++ can load it. Other compilers read its text each time."""
    key = compiler.key(its_base.checksum)
    if key in _not_precompiled or not compiler.is_gcc():
        return None
    with cache.making(key), tempfile.TemporaryDirectory(prefix="workbench-") as scratch:
        if header := _kept_header(its_base):
            return header
        source, built = Path(scratch, base.FILE), Path(scratch, "base.gch")
        source.write_text(its_base.source, "utf-8")
        flags = ["-g1", "-ftrack-macro-expansion=0", f"-I{INCLUDE}", "-xc++-header", str(source)]
        done = execute([*compiler.command(), *flags, "-o", str(built)])
        header = None if done.returncode else cache.keep_header(key, built)
    if header is None and done.returncode != -signal.SIGINT:
        _not_precompiled.add(key)
    return header


def precompiled(its_base: base.Base) -> Path | None:
    """The base's precompiled header, which is made if the cache has none."""
    return _kept_header(its_base) or _new_header(its_base)


def runtime() -> Path:
    """The object of wb_wire.cpp, which is made if the cache has none. Failing that, the file itself serves."""
    source = INCLUDE / "wb_wire.cpp"
    key = compiler.key(source.name)
    if kept := cache.find_header(key, ".o"):
        return kept
    with cache.making(key), tempfile.TemporaryDirectory(prefix="workbench-") as scratch:
        if kept := cache.find_header(key, ".o"):
            return kept
        built = Path(scratch, "runtime.o")
        if execute([*compiler.command(), "-g1", "-O1", "-c", str(source), "-o", str(built)]).returncode:
            return source
        return cache.keep_header(key, built) or source


def compile_program(texts: Sequence[str], scratch: str) -> Done:
    """Make `program` in the scratch folder. If the precompiled base is refused, its text serves."""
    shared = base.of(texts[0])
    with ThreadPoolExecutor() as pool:
        making = pool.submit(runtime)
        header = precompiled(shared) if shared else None
        its_runtime = making.result()
    if shared and header:
        link = Path(scratch, "base.gch")  # the cache's own path may have any characters
        link.unlink(missing_ok=True)
        link.symlink_to(header)
        loading = '#pragma GCC pch_preprocess "base.gch"\n'
        units = [
            base.replaced(text, loading if base.of(text) == shared else base.expansion(text))
            for text in texts
        ]
        done = _compile_units(units, its_runtime, scratch)
        if not done.returncode or not _HEADER_REFUSED.search(done.stderr):
            return done
        cache.discard(header)
        _not_precompiled.add(compiler.key(shared.checksum))
    return _compile_units([base.replaced(text, base.expansion(text)) for text in texts], its_runtime, scratch)


def _compile_units(texts: Sequence[str], its_runtime: Path, scratch: str) -> Done:
    names = [f"unit{number}.ii" for number in range(len(texts))]
    for name, text in zip(names, texts, strict=True):
        Path(scratch, name).write_text(text, "utf-8", "surrogateescape")
    inputs = [str(its_runtime), "-xc++-cpp-output", *names]
    command = [*compiler.command(), "-g1", "-pipe", *inputs, "-o", "program", "-ldl"]
    if compiler.has_gold():
        done = execute([*command, compiler.GOLD, "-Wl,--as-needed"], folder=scratch)
        if not _LINK_FAILED.search(done.stderr):
            return done
    return execute(command, folder=scratch)  # diagnostics.py reads the usual linker's words
