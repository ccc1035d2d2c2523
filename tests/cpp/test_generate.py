"""One instruction, one place: what `make generate` writes is current, complete and means what Python means."""

import os
import shutil
import subprocess
import sys
from enum import EnumType

import jedi
import numpy as np
import pytest
from kernels import compiler

import workbench as wb
from workbench import asc
from workbench.asc.ops import missing
from workbench.asc.ops.declare import Call, Form
from workbench.cpp.declarations import function_text
from workbench.cpp.generate import generated_files

# As a learner spells them in C++.
ENUMS = {
    "TPosition": asc.TPosition,
    "HardEvent": asc.HardEvent,
    "pipe_t": asc.PipeID,
    "RoundMode": asc.RoundMode,
    "QuantMode_t": asc.QuantModes,
    "CO2Layout": asc.CO2Layout,
    "CMPMODE": asc.CMPMODE,
    "SELMODE": asc.SelMode,
    "ReduceOrder": asc.ReduceOrder,
    "HF32Mode": asc.HF32Mode,
    "HF32TransMode": asc.HF32TransMode,
    "MaskMode": asc.MaskMode,
    "ReduceType": asc.ReduceType,
    "CacheLine": asc.CacheLine,
    "DcciDst": asc.DcciDst,
    "wb::library::CubeFormat": asc.CubeFormat,
    "wb::library::LayoutMode": asc.LayoutMode,
    "TransposeType": asc.TransposeType,
    "SoftmaxMode": asc.SoftmaxMode,
    "CumSumAlgorithm": asc.CumSumAlgorithm,
    "CacheMode": asc.CacheMode,
    "CacheRwMode": asc.CacheRwMode,
    "DataFormat": asc.DataFormat,
    "Hardware": asc.Hardware,
    "MemDsbT": asc.MemDsbT,
    "PipeMode": asc.PipeMode,
}


def kernel(body, parameters=""):
    compiler()
    return wb.compile_cpp(f"using namespace AscendC;\n__global__ void k({parameters}) {{\n{body}\n}}")


def test_the_generated_files_are_current(checkout):
    package, files = checkout / "workbench", generated_files()
    stale = [name for name, text in files.items() if (package / name).read_text("utf-8") != text]
    assert stale == [], "run `make generate`"
    headers = {path.relative_to(package).as_posix() for path in package.glob("cpp/include/generated/*")}
    assert headers <= files.keys()


@pytest.mark.parametrize(("prefix", "module"), [("asc.", asc), ("asc.adv.", asc.adv)])
def test_an_editor_completes_every_name(checkout, prefix, module):
    project, environment = jedi.Project(checkout), jedi.InterpreterEnvironment()
    script = jedi.Script(f"from workbench import asc\n{prefix}", project=project, environment=environment)
    assert set(module.__all__) <= {completion.name for completion in script.complete()}


def test_every_enum_member_has_the_same_number_in_cpp(capsys):
    in_python = {kind for kind in vars(asc).values() if isinstance(kind, EnumType)}
    by_hand = {asc.KernelType}
    assert set(ENUMS.values()) == in_python - by_hand
    members = [(cpp, name) for cpp, kind in ENUMS.items() for name in kind.__members__]
    kernel("\n".join(f'printf("%d ", {cpp}::{name});' for cpp, name in members))[1]()
    received = map(int, capsys.readouterr().out.split())
    assert dict(zip(members, received, strict=True)) == {
        (cpp, name): ENUMS[cpp][name] for cpp, name in members
    }


@pytest.mark.parametrize("event", ["S_V", "V_S"])
def test_a_flag_arrives_under_its_own_name(event):
    waits = kernel("if (first) WaitFlag<HardEvent::S_V>(0); else WaitFlag<HardEvent::V_S>(0);", "bool first")
    with pytest.raises(wb.KernelError, match=f"flag {event} "):
        waits[1](event == "S_V")


def test_a_form_may_reorder_arguments_and_pass_template_arguments_on():
    def toy(dst: asc.LocalTensor, mask: int, repeat_times: int, is_set_mask: bool = True): ...

    form = Form("dst, repeat_times, mask", template="class T, is_set_mask")
    assert function_text(toy, Call((form,), ())) == (
        "template <class T, bool isSetMask = true> void Toy(wb::In dst, wb::Int repeatTimes, wb::Int mask, WB_HERE) "
        '{ wb::tell("toy:repeat_times,mask,is_set_mask", wb_site, dst, repeatTimes, mask, isSetMask); }'
    )
    with pytest.raises(ValueError, match="'repeats' names no parameter of toy"):
        function_text(toy, Call((Form("dst, repeats"),), ()))


def test_an_implemented_name_is_no_longer_lacked():
    assert missing.lacked_in_cpp([]) - missing.lacked_in_cpp(["batchnorm", "add"]) == {"BatchNorm"}


TOY = '''
import numpy as np, workbench as wb
x = np.linspace(-4, 4, 64, dtype=np.float32)
y = np.zeros_like(x)
wb.compile_cpp("""using namespace AscendC;
__global__ void k(GM_ADDR x, GM_ADDR y) {
    GlobalTensor<float> in, out;
    in.SetGlobalBuffer((float*)x), out.SetGlobalBuffer((float*)y);
    LocalTensor<float> t(TPosition::VECCALC, 0, 64);
    DataCopy(t, in, 64), PipeBarrier<PIPE_ALL>();
    ToyNegate(t, t, 64), PipeBarrier<PIPE_ALL>();
    ToyNegate(t, t, 32, 1, {1, 1, 8, 8}), PipeBarrier<PIPE_ALL>();
    ToyScale(64, 2.0f, t), PipeBarrier<PIPE_ALL>();
    DataCopy(out, t, 64);
}""")[1](x, y)
assert (y[:32] == 2 * x[:32]).all() and (y[32:] == -2 * x[32:]).all()
assert {"toy_negate", "toy_scale"} <= set(wb.asc.__all__)
'''

# A row of the table, and a function whose arguments C++ takes in another order.
TOY_DEFINITIONS = """
toy_negate = _unary("-src", Operation("toy_negate", np.negative, _FLOATS))

@instruction("count, factor, tensor")
def toy_scale(tensor: LocalTensor, factor: float, count: int) -> None:
    muls(tensor, tensor, factor, count)
"""


def test_one_new_definition_is_an_instruction_in_cpp(checkout, tmp_path):
    compiler()
    for folder in ("workbench", "tools"):
        shutil.copytree(checkout / folder, tmp_path / folder)
    with (tmp_path / "workbench/asc/ops/elementwise.py").open("a") as table:
        table.write(TOY_DEFINITIONS)
    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    for command in (["tools/generate.py"], ["-c", TOY]):
        subprocess.run([sys.executable, *command], cwd=tmp_path, env=environment, check=True)


def test_an_emulator_bug_is_not_the_learners_mistake(monkeypatch):
    def broken(self):
        raise TypeError("a bug")

    monkeypatch.setattr(asc.TQueBind, "vacant_in_que", broken)
    with pytest.raises(TypeError, match="a bug"):
        kernel("TQue<TPosition::VECIN, 1> queue; queue.VacantInQue();")[1]()


def test_a_bad_argument_is_the_learners_mistake():
    with pytest.raises(wb.KernelError, match="printf has no value") as caught:
        kernel('printf("%d");', "GM_ADDR x")[1](np.zeros(8, np.float32))
    assert caught.value.finding.rule == "dtype"


def test_a_queue_method_that_a_tbuf_lacks_gets_no_made_up_answer():
    with pytest.raises(wb.KernelError, match="TBuf::HasIdleBuffer") as caught:
        kernel("TBuf<> buffer; buffer.FreeAllEvent(); buffer.HasIdleBuffer();")[1]()
    assert caught.value.finding.rule == "unsupported"
