"""Take each queue, flag and barrier call out of the chapters' kernels in turn. The emulator must notice."""

import ast
import json
from functools import cache
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
from kernels import random

import workbench as wb
from workbench.machine.core import Core

NOTEBOOKS = Path(__file__).parents[1] / "notebooks"
DELETED = {"enque", "free_tensor", "set_flag", "wait_flag", "pipe_barrier", "sync_all"}
UNWAITED = {"alloc_tensor", "deque"}  # the kernel needs their result, so they lose only their wait
FAULTY = {"no_barrier", "WithDefault", "NeverFrees"}  # shown in their chapters as mistakes

# Waits that order nothing new, and why.
HARMLESS = {
    "01 copy_in: op.in_x.alloc_tensor": "in_y's wait comes before both copies, and is for the same add",
    "01 copy_in: op.in_y.alloc_tensor": "in_x's wait comes before both copies, and is for the same add",
    "01 compute: op.in_x.deque": "in_y's flag is set after both copies",
    "01 compute: op.in_y.deque": "in_x's flag is set after both copies",
    "04 multiply: op.a2.deque": "b2's flag is set later on the same pipe, and awaited before the Mmad",
    "04 matmul: op.co1.alloc_tensor": "the buffer is taken once, so there is no tenant to wait for",
    "05 load_b: op.b2.deque": "a2's flag is set later on the same pipe, and awaited before the Mmad",
    "06 add_share: in_x.deque": "in_y's flag is set after both copies",
}


def blank(shape, dtype=np.float16):
    return np.full(shape, np.nan, dtype)


def launches(name, c):
    """Launches of a chapter's kernels, as (kernel, arguments). Each reuses its buffers for several tiles."""
    x, y, wide = random(512, seed=1), random(512, seed=2), random(512, np.float32)
    a, b = random((64, 64), seed=3), random((64, 48), seed=4)
    if name == "00_tour":
        yield c["double"], (x, blank(512), 512)
    for buffers in (1, 2):
        product = a, b, blank((64, 48), np.float32)
        if name == "01_add":
            yield c["add"], (x, y, blank(512), 512, 128, buffers)
        elif name == "02_sinh":
            for version in ("InHalf", "InFloat"):
                yield c["sinh"], (x, blank(512), 512, 128, buffers, c[version])
        elif name == "03_fusion":
            for kernel in ("chain_through_gm", "chain_fused"):
                for tile in (128, 512):
                    yield c[kernel], (wide, blank(512, np.float32), 512, 2, tile, buffers)
        elif name == "04_cube":
            yield c["matmul"], (*product, 64, 64, 48, 16, buffers)
            # Only Mmads into a small C need their barrier.
            yield c["matmul"], (a, b, blank((16, 48), np.float32), 16, 64, 48, 16, buffers)
        elif name == "05_matmul_residency":
            for stays in ("none", "A", "B"):
                yield c["matmul"], (a, b, product[2].copy(), 64, 64, 48, 32, 16, stays, buffers, buffers)
        elif name == "07_debugging":
            for version in ("Exp", "WithFlags"):
                yield c["exp"], (x, blank(512), 512, 128, buffers, c[version])
        elif name == "06_tiling":
            tiling = c["MatmulTiling"]()
            t = tiling.cube
            t.m, t.n, t.k_a, t.single_core_m, t.single_core_n = 64, 48, 64, 64, 48
            t.base_m, t.base_n, t.base_k = 32, 32, 32
            t.depth_a1 = t.depth_b1 = t.db_l0a = t.db_l0b = t.db_l0c = buffers
            yield c["matmul_kernel"], (*product, tiling)
    if name == "03_fusion":
        yield c["through_gm"], (wide, blank(512, np.float32), blank(512, np.float32), 512)
        yield c["fused"], (wide, blank(512, np.float32), 512)
    elif name == "06_tiling":
        yield c["first_add"], (x, y, blank(512), 512)


class Chapter(ast.NodeTransformer):
    """A chapter's definitions, with `f(x)` turned into `_site(label, f)(x)` for each synchronising call."""

    def __init__(self, name):
        self.name, self.sites, self.reached, self.mutant = name, [], set(), None
        self.variables = {"_site": self.site, "chip": wb.chip("910B1")}
        cells = json.loads((NOTEBOOKS / f"{name}.ipynb").read_text("utf-8"))["cells"]
        for number, cell in enumerate(cells):
            if cell["cell_type"] == "code" and "exercises.check(" not in "".join(cell["source"]):
                tree = ast.parse("".join(cell["source"]))
                tree.body = [node for node in tree.body if self.defines(node)]
                code = compile(ast.fix_missing_locations(self.visit(tree)), f"{name}[{number}]", "exec")
                exec(code, self.variables)

    @staticmethod
    def defines(node):
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            return node.name not in FAULTY
        if isinstance(node, ast.Assign):
            return ast.unparse(node.targets[0]).strip("()").replace(", ", "").isupper()
        return isinstance(node, ast.Import | ast.ImportFrom)

    def visit_FunctionDef(self, node):
        self.function = node.name
        return self.generic_visit(node)

    def visit_Call(self, node):
        self.generic_visit(node)
        if getattr(node.func, "attr", None) in DELETED | UNWAITED:
            label = f"{self.name[:2]} {self.function}: {ast.unparse(node.func)}"
            while label in self.sites:
                label += " again"
            self.sites.append(label)
            node.func = ast.Call(ast.Name("_site", ast.Load()), [ast.Constant(label), node.func], [])
        return node

    def site(self, label, call):
        self.reached.add(label)
        if label != self.mutant:
            return call

        def mutated(*args, **kwargs):
            if call.__name__ in UNWAITED:
                with mock.patch.object(Core, "wait_flag"):
                    return call(*args, **kwargs)

        return mutated

    def run(self, mutant=None):
        """The first errors and warnings, and the arrays' bytes after each launch until then."""
        self.mutant, outputs = mutant, []
        for kernel, args in launches(self.name, self.variables):
            try:
                run = wb.launch(kernel, *args)
            except wb.KernelError as error:
                return [error.finding], outputs
            if findings := [finding for finding in run.findings if finding.severity != "advice"]:
                return findings, outputs
            outputs += [arg.tobytes() for arg in args if isinstance(arg, np.ndarray)]
        return [], outputs

    @cache  # noqa: B019 - the chapters live as long as the module
    def original(self):
        return self.run()


CHAPTERS = {path.stem: Chapter(path.stem) for path in sorted(NOTEBOOKS.glob("0[0-7]_*.ipynb"))}
SITES = {label: chapter for chapter in CHAPTERS.values() for label in chapter.sites}


@pytest.mark.parametrize("name", CHAPTERS)
def test_unmutated_kernels_draw_nothing_and_reach_every_call(name):
    chapter = CHAPTERS[name]
    assert chapter.original()[0] == []
    assert chapter.sites and chapter.reached == set(chapter.sites)


@pytest.mark.parametrize("label", [label for label in SITES if label not in HARMLESS])
def test_mutant_is_reported(label):
    assert SITES[label].original()[0] == []
    assert SITES[label].run(label)[0]


@pytest.mark.parametrize("label", HARMLESS)
def test_harmless_mutant_gives_the_same_bytes(label):
    assert SITES[label].run(label) == ([], SITES[label].original()[1])
