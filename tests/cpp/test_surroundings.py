"""Limits, caches, output and Ctrl-C: nothing here is the learner's fault."""

import os
import signal
import subprocess
import sys
import threading

import numpy as np
import pytest
from kernels import compiler

import workbench as wb
from workbench import asc
from workbench.asc.ops.printing import MOST_PRINTED
from workbench.cpp import starting
from workbench.cpp.building import cache, steps, surveys

STORE = "__global__ __aicore__ void k(int* x, int* y) { y[1] = x[0] + 7; }"


@pytest.fixture(autouse=True)
def cxx():
    compiler()


def stored(kernel):
    y = np.zeros(2, np.int32)
    kernel[1](np.ones(2, np.int32), y)
    return y[1]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the limit")
def test_cpp_runs_in_a_small_address_space():
    script = f"""import resource
resource.setrlimit(resource.RLIMIT_AS, (4_096_000_000,) * 2)
import numpy as np, workbench as wb
y = np.zeros(2, np.int32)
wb.compile_cpp({STORE!r})[1](np.ones(2, np.int32), y)
print(y[1])"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=120)
    assert done.stdout == "8\n", done.stderr


@pytest.mark.parametrize(
    "damage",
    [
        lambda program: program.write_bytes(program.read_bytes()[:5000]),
        lambda program: program.chmod(0o644),
        lambda program: program.with_suffix(".log").write_bytes(b"\xff"),
        lambda program: (program.unlink(), program.mkdir()),
    ],
    ids=["cut short", "not executable", "bad log", "a folder"],
)
def test_a_damaged_build_is_made_again(tmp_path, monkeypatch, damage):
    monkeypatch.setenv("WORKBENCH_CACHE", str(tmp_path))
    source = f"{STORE} int {tmp_path.name};"
    kernel = wb.compile_cpp(source)
    damage(next(tmp_path.glob("*.bin")))
    assert stored(kernel) == stored(wb.compile_cpp(source)) == 8


def test_a_precompiled_header_that_is_damaged_or_refused_stops_nothing(tmp_path, monkeypatch):
    monkeypatch.setenv("WORKBENCH_CACHE", str(tmp_path))
    monkeypatch.setattr(steps, "_not_precompiled", set())

    def rules(number):
        kernel = wb.compile_cpp(f"__global__ __aicore__ void k() {{ delete new int({number}); }}")
        return [finding.rule for finding in kernel[1]().findings]

    assert rules(0) == ["device-code"]
    first = sorted(tmp_path.glob("*.?ch"))
    assert first
    for header in first:
        header.write_bytes(header.read_bytes()[:5000])
    assert rules(1) == ["device-code"]
    again = sorted(tmp_path.glob("*.?ch"))
    assert len(again) == len(first) and all(header.stat().st_size > 5000 for header in again)

    for header in again:  # as another compiler's would be: it has the right checksum, and cannot be loaded
        foreign = tmp_path / f"foreign{header.suffix}"
        foreign.write_bytes(b"gpch+000" * 100)
        header.unlink()
        cache.keep_header(header.name.partition("-")[0], foreign)
    assert rules(2) == ["device-code"]


def test_a_build_is_found_again_once_the_headers_are_precompiled(tmp_path, monkeypatch):
    monkeypatch.setenv("WORKBENCH_CACHE", str(tmp_path))
    assert stored(wb.compile_cpp(STORE)) == stored(wb.compile_cpp(STORE)) == 8
    assert len(list(tmp_path.glob("*.bin"))) == 1


def test_what_is_left_out_of_the_headers_comes_when_it_is_named():
    y = np.zeros(1, np.float32)
    run = wb.compile_cpp("__global__ __aicore__ void k(float* y) { *y = std::hermitef(2, 3); }")[1](y)
    assert y[0] == 4 * 3**2 - 2
    assert [finding.rule for finding in run.findings] == ["device-code"]


def test_a_cache_that_cannot_be_written_is_bypassed(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    (tmp_path / "read-only").mkdir(0o555)
    for number, folder in enumerate(("file/cache", "read-only")):
        monkeypatch.setenv("WORKBENCH_CACHE", str(tmp_path / folder))
        assert stored(wb.compile_cpp(f"{STORE} int bypassed{number};")) == 8


def test_one_process_does_the_surveys_and_is_replaced_if_it_has_ended():
    def surveyor_after(number):
        kernel = wb.compile_cpp(f"__global__ void k() {{ delete new int({number}); }} int new_{seed};")
        assert [finding.rule for finding in kernel[1]().findings] == ["device-code"]
        return surveys._idle[-1]._process

    seed = os.urandom(4).hex()  # so that the cache has no answer
    first = surveyor_after(0)
    assert surveyor_after(1) is first
    first.kill()
    assert surveyor_after(2) is not first


def test_a_kernel_that_throws_gets_the_library_that_others_do_without():
    y = np.zeros(1, np.int32)
    wb.compile_cpp("""struct Count { int* y; ~Count() { *y += 1; } };
        __global__ void k(int* y) { try { Count count{y}; throw 10; } catch (int more) { *y += more; } }""")[
        1
    ](y)
    assert y[0] == 11


def test_the_process_of_a_block_that_never_starts_is_ended(monkeypatch):
    started, start = [], starting.Started
    monkeypatch.setattr(starting, "Started", lambda *given: started.append(start(*given)) or started[-1])
    with pytest.raises(wb.KernelError):
        wb.compile_cpp("__global__ __aicore__ void k() { ASSERT(false); }")[4]()
    assert [each.process.returncode is not None for each in started] == [True, True]


def test_the_blocks_of_a_launch_share_one_cap(capsys):
    def python():
        for _ in range(400):
            asc.printf("%100d", 1)

    cpp = wb.compile_cpp(
        '__global__ __aicore__ void k() { for (int i = 0; i < 200; i++) printf("%100d", 1), fprintf(stdout, "%100d", 1); }'
    )
    for kernel in (python, cpp, python):
        wb.launch(kernel, cores=4)
        kept, note = capsys.readouterr().out.splitlines()
        assert len(kept) == MOST_PRINTED and "output cut" in note


@pytest.mark.parametrize("spinning", [0, 2])
def test_nothing_outlives_ctrl_c(capsys, spinning):
    kernel = wb.compile_cpp("""__global__ __aicore__ void k(int spinning) {
        printf("%d ", getpid());
        AscendC::SyncAll();
        if (AscendC::GetBlockIdx() == spinning) kill(getppid(), SIGUSR1);
        for (volatile int i = 0; AscendC::GetBlockIdx() == spinning; i++) {}
    }""")
    threads, handler = set(threading.enumerate()), signal.signal(signal.SIGUSR1, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            kernel[4](spinning)
    finally:
        signal.signal(signal.SIGUSR1, handler)
    assert set(threading.enumerate()) <= threads
    children = [int(word) for word in capsys.readouterr().out.split()]
    assert len(children) == 4
    for pid in children:
        with pytest.raises(ProcessLookupError):
            os.kill(pid, 0)
