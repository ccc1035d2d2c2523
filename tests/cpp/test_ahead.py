"""The host's header, made before any operator asks for it."""

from concurrent.futures import ThreadPoolExecutor

import pytest

import workbench as wb
from workbench.cpp import ahead, toolchain


def test_an_operator_that_is_built_meanwhile_shares_the_header(tmp_path, monkeypatch):
    if "\ngcc version" not in toolchain.self_description(*toolchain.compiler()):
        pytest.skip("only g++ loads precompiled headers")
    monkeypatch.setenv("WORKBENCH_CACHE", str(tmp_path))
    made, new_header = [], toolchain._new_header
    monkeypatch.setattr(toolchain, "_new_header", lambda base: made.append(base.source) or new_header(base))
    with ThreadPoolExecutor() as pool:
        early = pool.submit(ahead.precompile_host_header)
        wb.load_operator(wb.example("SinhCustom"))
        early.result()
    assert sum("wb_host.h" in source for source in made) == 1
