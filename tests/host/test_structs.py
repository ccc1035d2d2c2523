import abc
import ctypes
import subprocess
import typing

import numpy as np
import pytest
from kernels import compiler, gm, stops

import workbench as wb
from workbench import asc

C_TYPES = {asc.bool_: "bool", asc.float32: "float", asc.float64: "double"}
C_TYPES |= {getattr(asc, f"{u}int{bits}"): f"{u}int{bits}_t" for u in ("", "u") for bits in (8, 16, 32, 64)}


def struct(name="T", base=asc.TilingData, body=None, **fields):
    return type(base)(name, (base,), {"__annotations__": fields, **(body or {})})


def test_layouts_agree_with_the_compiler(tmp_path):
    rng, types, lines = np.random.default_rng(0), dict(C_TYPES), ["#include <cstddef>", "#include <cstdint>"]
    for number in range(60):
        name, known, fields, members = f"S{number}", list(types), {}, ""
        for index in range(rng.integers(1, 6)):
            kind, count = known[rng.integers(min(len(known), 20))], int(rng.integers(0, 4))
            fields[f"f{number}_{index}"] = kind[count] if count else kind
            extent = f"[{count}]" if count else ""
            members += f"{types[kind]} f{number}_{index}{extent}; "
        derived = number % 5 == 4
        made = struct(name, known[-1] if derived else asc.TilingData, **fields)
        base = f" : {types[known[-1]]}" if derived else ""
        lines.append(f"struct {name}{base} {{ {members}}};")
        lines.append(f"static_assert(sizeof({name}) == {len(bytes(made()))});")
        lines += [
            f"static_assert(offsetof({name}, {f}) == {entry[1]});" for f, entry in made.dtype.fields.items()
        ]
        types[made] = name
    (tmp_path / "layout.cpp").write_text("\n".join(lines))
    result = subprocess.run(
        [compiler(), "-std=c++17", "-w", "-fsyntax-only", tmp_path / "layout.cpp"], capture_output=True
    )
    assert result.returncode == 0, result.stderr.decode()


def test_the_cube_tiling_has_its_documented_size():
    assert len(bytes(asc.adv.TCubeTiling())) == 200
    assert len(bytes(struct(size=asc.uint64, cube=asc.adv.TCubeTiling)())) == 208


def test_nested_values_reach_the_kernel_as_bytes():
    inner = struct("Inner", flag=bool, scale=float)
    outer = struct("Outer", small=asc.int8, parts=inner[2], lengths=ctypes.c_uint16 * 3)
    sent = outer(small=-3, lengths=[1, 2, 65535])
    sent.parts[1].flag, sent.parts[1].scale = True, 0.5
    assert bytes(sent).hex(" ", -4) == "fd000000 00000000 00000000 01000000 0000003f 01000200 ffff0000"

    def kernel(y, tiling):
        got = asc.get_tiling_data(outer, tiling)
        gm(y).set_value(0, got.parts[1].scale * got.lengths[2] + got.small)

    y = np.zeros(1, np.float32)
    assert wb.launch(kernel, y, sent).expect(y, 32764.5).passed


@pytest.mark.parametrize(
    ("options", "words"),
    [
        *(
            ({"f": kind}, "pointer or reference")
            for kind in (asc.GlobalAddress, list, str, np.ndarray, list[int])
        ),
        *(
            ({"f": kind}, "pointer")
            for kind in (ctypes.c_void_p, ctypes.POINTER(ctypes.c_int), ctypes.c_char_p * 2)
        ),
        ({"f": int}, "fixed width"),
        ({"f": typing.TypeVar("T")}, "template"),
        ({"f": bool, "body": {"size": lambda self: 0}}, "method"),
        ({"f": bool, "body": {"size": property(len)}}, "method"),
        ({"f": bool, "body": {"size": abc.abstractmethod(lambda self: 0)}}, "virtual"),
        ({}, "no fields"),
    ],
)
def test_each_restriction_is_explained(options, words):
    with pytest.raises(TypeError, match=words):
        struct(**options)


def test_a_generic_struct_is_refused():
    with pytest.raises(TypeError, match="template"):

        class Generic(typing.Generic[typing.TypeVar("T")], asc.TilingData):
            f: bool


def test_a_default_is_ignored_with_a_warning():
    with pytest.warns(UserWarning, match="T.f is ignored"):
        assert struct(f=asc.uint32, body={"f": 8})().f == 0


@pytest.mark.parametrize(
    ("kind", "value"),
    [(asc.uint16, 70_000), (asc.uint64, -1), (bool, 2), (asc.uint8[2], [0, 256]), (float, 1e39)],
)
def test_a_value_too_wide_stops_at_its_line(kind, value):
    with pytest.raises(wb.KernelError) as caught:
        struct(f=kind)().f = value
    assert (caught.value.finding.rule, caught.value.finding.site.text) == (
        "field-range",
        "struct(f=kind)().f = value",
    )


def test_a_base_cannot_be_read_as_its_derived_type_or_its_namesake():
    base = struct("Base", f=asc.uint32)

    def kernel(tiling, kind):
        asc.get_tiling_data(kind, tiling)  # <-

    for other in (struct("Derived", base, g=asc.uint32), struct("Base", f=float)):
        assert "another type" in stops("dtype", kernel, base(), other).message
        assert wb.launch(kernel, other(), other).passed
