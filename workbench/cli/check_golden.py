"""The one case whose inputs or results are files. A .npy file knows its type and shape, and a .bin file is told them."""

from __future__ import annotations

import argparse
import math
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..host.operators import Operator
from ..machine import dtypes
from ..machine.dtypes import Array, DType
from ..messages import say
from .check_cases import Batch, sizes_of


def is_data_file(text: str) -> bool:
    return text.lower().endswith((".bin", ".npy"))


def golden_files(given: Sequence[str]) -> list[tuple[str, Path]]:
    """Each file, after the name of its output if it has one."""
    files = []
    for text in given:
        name, equals, file = text.partition("=")
        if not (equals and name.isidentifier()):
            name, file = "", text
        if not is_data_file(file):
            raise ValueError(say("check/not-data", "{file} is neither a .bin nor a .npy file", file=file))
        files.append((name, Path(os.path.expanduser(file))))
    return files


def _is_npy(path: Path) -> bool:
    return path.suffix.lower() == ".npy"


def _load_npy(path: Path) -> Array:
    try:
        with path.open("rb") as stream:
            array: Array = np.lib.format.read_array(stream, allow_pickle=False)
    except ValueError as error:
        raise ValueError(
            say("check/bad-npy", "{path} is not an array saved by NumPy: {cause}", path=path, cause=error)
        ) from None
    if array.dtype.kind == "V" and array.dtype.itemsize == 2:  # NumPy saves bfloat16 without its name
        return array.view("bfloat16")
    return array.astype(array.dtype.newbyteorder("="), copy=False)


def _load_bin(path: Path, dtype: DType) -> Array:
    data = path.read_bytes()
    if data.startswith(b"\x93NUMPY"):
        raise ValueError(say("check/npy-as-bin", "{path} was saved by np.save: name it .npy", path=path))
    if not data or len(data) % dtype.itemsize:
        raise ValueError(
            say(
                "check/bad-bin",
                "{path} has {nbytes:,} bytes, which make no array of {dtype}",
                path=path,
                nbytes=len(data),
                dtype=dtype.dtype.name,
            )
        )
    return np.frombuffer(data, dtype.dtype)


def _read(path: Path, dtype: DType, shape: Any) -> Array:
    array = _load_npy(path) if _is_npy(path) else _load_bin(path, dtype)
    if array.dtype.kind in "OUSc" or array.dtype.names:
        raise ValueError(say("check/not-real-data", "{path} does not hold real numbers", path=path))
    if shape is None:
        return array
    wanted = (shape,) if isinstance(shape, int) else shape
    if math.prod(wanted) != array.size:
        raise ValueError(
            say(
                "check/file-size",
                "{path} holds {held:,} elements of {dtype}, but the shape {shape} has {wanted:,}",
                path=path,
                held=array.size,
                dtype=array.dtype.name,
                shape="x".join(map(str, wanted)),
                wanted=math.prod(wanted),
            )
        )
    return array.reshape(wanted)


def _signature(op: Operator, names: Sequence[str], files: Mapping[str, Path]) -> tuple[DType, ...]:
    """The one row of the OpDef's types that --dtype and the .npy files leave."""
    rows = [row for row in op.signatures if not names or row[0] in map(dtypes.find, names)]
    for name, path in files.items():
        if name in op.inputs and _is_npy(path):
            saved = _load_npy(path).dtype
            rows = [row for row in rows if row[op.inputs.index(name)].dtype == saved] or rows
    if len(rows) != 1:
        raise ValueError(
            say(
                "check/which-dtype",
                "the files do not tell which of the operator's types they hold ({listed}): give one --dtype",
                listed=", ".join("/".join(dict.fromkeys(each.dtype.name for each in row)) for row in rows),
            )
        )
    return rows[0]


def _golden_by_output(golden: list[tuple[str, Path]], outputs: Sequence[str]) -> dict[str, Path]:
    files = {name or output: path for (name, path), output in zip(golden, outputs, strict=False)}
    if len(golden) != len(outputs) or files.keys() != set(outputs):
        raise ValueError(
            say(
                "check/golden-count",
                "--golden must give one file for each output ({outputs})",
                outputs=", ".join(outputs),
            )
        )
    return files


class FileCase(NamedTuple):
    batch: Batch
    inputs: dict[str, Any]  # the rules of --input, with an array in place of each file
    results: tuple[Array, ...]  # those of --golden


def file_case(
    args: argparse.Namespace, op: Operator, rules: Mapping[str, Any], outputs: Sequence[str]
) -> FileCase:
    files = {name: rule for name, rule in rules.items() if isinstance(rule, Path)}
    golden = _golden_by_output(golden_files(args.golden), outputs) if args.golden else {}
    shapes = dict(args.shape or [])
    _require_one_case(args, op, [*files, *golden], shapes)
    random = [name for name in op.inputs if name not in rules or isinstance(rules[name], tuple)]
    if golden and random:
        raise ValueError(
            say(
                "check/golden-needs-inputs",
                "--golden is right only for the inputs it was made from: give --input {name}=FILE",
                name=random[0],
            )
        )
    types = _signature(op, args.dtype or [], files)
    type_of = dict(zip(op.inputs + op.outputs, types, strict=True))
    arrays = {}
    for name, path in files.items():
        for_all = None if _is_npy(path) else shapes.get("")
        arrays[name] = _read(path, type_of[name], shapes.get(name, for_all))
    given: list[tuple[str, Any]] = [(name, array.shape or (1,)) for name, array in arrays.items()]
    given += [(name, shape) for name, shape in shapes.items() if name not in [*arrays, *op.outputs]]
    if "" not in shapes:
        given.append(("", given[0][1] if given else (1,)))
    (size,) = sizes_of(given, op.inputs, [])
    size = size if isinstance(size, list) else [size] * len(op.inputs)

    results = []
    for name in outputs if golden else ():
        result = _read(golden[name], type_of[name], shapes.get(name))
        is_flat = not _is_npy(golden[name]) and name not in shapes
        if is_flat and result.size == np.prod(size[0]):
            result = result.reshape(size[0])
        results.append(result)
    same = size[0] if all(shape == size[0] for shape in size) else size
    others = {name: rule for name, rule in rules.items() if name not in arrays}
    return FileCase(Batch([types], [same], []), arrays | others, tuple(results))


def _require_one_case(
    args: argparse.Namespace, op: Operator, names: list[str], shapes: dict[str, Any]
) -> None:
    if args.case or args.rank or args.broadcast or len(shapes) < len(args.shape or []):
        raise ValueError(
            say(
                "check/one-case",
                "files make one case: give each at most one --shape, and no --case, --rank or --broadcast",
            )
        )
    if lists := [name for name in names if name in op.dynamic]:
        raise ValueError(
            say("check/dynamic-file", "{name} is DYNAMIC, so one file cannot stand for it", name=lists[0])
        )
