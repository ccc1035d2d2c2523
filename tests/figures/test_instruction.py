"""The picture of one instruction: its links must explain its results, which are worked out here from the inputs."""

import json

import numpy as np
import pytest
from cube_kernels import run_mixed
from kernels import in_ub, random, run_add
from lane_kernels import library_sigmoid, masked_add, numbers

import workbench as wb
from workbench import asc
from workbench.figures.contents import contents_of, short
from workbench.figures.operands import operands_of


def pictured(op, body, *arrays, chip="910B1"):
    """The operands by role, with their `values`, and what the arrays hold afterwards."""
    run, *after = in_ub(body, *arrays, chip=chip)
    instruction = next(each for each in run.blocks[0].instructions if each.op == op)
    operands = operands_of(instruction)
    for operand, contents in zip(
        operands, contents_of(instruction, operands, run._values[instruction]), strict=True
    ):
        operand.values = np.array(contents.accessed)
    assert wb.figures.instruction(run, op).data
    return {each.role: each for each in operands}, after


def cells(figure, name="cells"):
    (trace,) = [trace for trace in figure.data if trace.name == name]
    return trace


def words(figure):
    return " ".join(figure.data[-1].text)


@pytest.mark.parametrize("seed", range(12))
def test_lanes_that_are_on_and_off_lie_where_the_strides_put_them(seed):
    rng = np.random.default_rng(seed)
    dtype, width = [(np.float16, 128), (np.float32, 64)][seed % 2]
    bits = int(rng.integers(1, 2**63))
    blk, rep, per = rng.integers(1, 3, 3), rng.choice([0, 3, 8, 16], 3), width // 8
    arrays = [random(1200, dtype, i) for i in range(3)]
    params = asc.BinaryRepeatParams(*blk, *rep)
    got, _ = pictured("sub", lambda *t: asc.sub(*t, [bits, 0], 3, params), *arrays)
    for n, role in enumerate(("dst", "src0", "src1")):
        lanes = [
            [(r * rep[n] + e // per * blk[n]) * per + e % per, r, e] for r in range(3) for e in range(width)
        ]
        operand = got[role]
        on = np.stack([operand.cells, operand.steps, operand.lanes], axis=1)
        assert on.tolist() == [lane for lane in lanes if bits >> lane[2] & 1]
        assert operand.off.tolist() == [lane for lane in lanes if not bits >> lane[2] & 1]
    assert np.array_equal(got["dst"].values, arrays[1][got["src0"].cells] - arrays[2][got["src1"].cells])
    assert np.array_equal(got["dst"].values, got["src0"].values - got["src1"].values)


def test_a_running_sum_reads_what_the_repeat_before_wrote():
    params = asc.BinaryRepeatParams(1, 1, 1, 0, 8, 0)
    got, _ = pictured("add", lambda d, s: asc.add(d, s, d, 64, 4, params), numbers(64, first=7), numbers(256))
    assert np.array_equal(got["src1"].values[:64], numbers(64, first=7))
    assert np.array_equal(got["dst"].values, got["src0"].values + got["src1"].values)


def test_counter_mode_has_a_partial_last_repeat():
    def body(d, s):
        asc.set_mask_count()
        asc.set_vector_mask(0, 150)
        asc.abs(d, s, 0, 1, asc.UnaryRepeatParams(1, 1, 8, 16), is_set_mask=False)
        asc.set_mask_norm()
        asc.reset_mask()

    got, _ = pictured("abs", body, numbers(192), numbers(320))
    assert (
        got["dst"].values.tolist()
        == got["src"].cells.tolist()
        == [*range(64), *range(128, 192), *range(256, 278)]
    )
    assert got["src"].off.tolist() == [[256 + lane, 2, lane] for lane in range(22, 64)]


def test_a_cast_has_each_operands_own_type_even_in_place():
    def body(x):
        asc.cast(x.reinterpret_cast(asc.int32), x, asc.RoundMode.CAST_FLOOR, 70)

    got, _ = pictured("cast", body, numbers(128) + 0.5)
    assert got["src"].values.tolist() == [n + 0.5 for n in range(70)]
    assert got["dst"].values.tolist() == list(range(70)) and got["dst"].dtype is asc.int32
    assert got["dst"].off[:, 0].tolist() == list(range(70, 128))

    params = asc.UnaryRepeatParams(1, 1, 8, 8)
    arrays = numbers(128), numbers(256, np.float16)
    got, _ = pictured("cast", lambda d, s: asc.cast(d, s, asc.RoundMode.CAST_NONE, 60, 2, params), *arrays)
    assert got["dst"].values.tolist() == got["src"].cells.tolist() == [*range(60), *range(128, 188)]
    assert got["src"].off[:, 0].tolist() == [*range(60, 64), *range(188, 192)]


@pytest.mark.parametrize("chip", ["910B1", "310B1"])
@pytest.mark.parametrize("op", ["whole_reduce_sum", "block_reduce_sum", "pair_reduce_sum"])
def test_a_sum_is_linked_to_what_it_adds(op, chip):
    def body(d, s):
        getattr(asc, op)(d, s, mask=21, repeat_times=3, dst_rep_stride=2, src_blk_stride=1, src_rep_stride=9)

    got, (after, _) = pictured(op, body, numbers(256), numbers(256), chip=chip)
    src, dst = got["src"], got["dst"]
    assert after[dst.cells].tolist() == [src.cells[src.links == link].sum() for link in dst.links]
    assert set(dst.steps) == {0, 1, 2}


def test_a_maximum_shows_its_index_as_raw_bits():
    run, *_ = in_ub(lambda d, s, w: asc.reduce_max(d, s, w, 100, cal_index=True), *map(numbers, (8, 128, 64)))
    figure = wb.figures.instruction(run)
    assert (
        cells(figure, "values").text[128:130] == ("99", "#99")
        and "100 in all" in cells(figure).hovertext[128]
    )


def test_a_source_shows_no_value_that_work_has_replaced():
    got, _ = pictured("reduce_max", lambda d, s: asc.reduce_max(d, s, s, 128), numbers(8), numbers(128))
    assert got["src"].values.tolist() == [None] * 4 + list(range(4, 128))


def test_brcb_and_the_gathers_follow_each_element():
    got, _ = pictured(
        "brcb", lambda d, s: asc.brcb(d, s, 2, asc.BrcbRepeatParams(2, 1)), numbers(256), numbers(16)
    )
    assert np.array_equal(got["dst"].values, got["src"].cells[got["dst"].links])

    offsets = np.random.default_rng(0).integers(0, 64, 80).astype(np.uint32) * 2
    halves = numbers(80, np.float16)
    got, _ = pictured("gather", lambda d, s, o: asc.gather(d, s, o, 0, 80), halves, halves, offsets)
    assert got["src"].cells.tolist() == got["dst"].values.tolist() == (got["src_offset"].values // 2).tolist()

    words, blocks = numbers(64, np.uint32), np.arange(8, dtype=np.uint32)[::-1] * 32
    got, _ = pictured(
        "gatherb", lambda d, s, o: asc.gatherb(d, s, o, 1, asc.GatherRepeatParams()), words, words, blocks
    )
    assert got["src"].cells.tolist() == got["dst"].values.tolist()

    params, bits = asc.GatherMaskParams(1, 2, 8, 1), np.arange(5, 21, dtype=np.uint32) * 77777
    for pick in (lambda p: 5, lambda p: p):
        arrays = numbers(128), numbers(128), bits
        got, _ = pictured(
            "gather_mask", lambda d, s, p, f=pick: asc.gather_mask(d, s, f(p), False, 0, params), *arrays
        )
        assert np.array_equal(got["dst"].values, got["src"].cells[got["dst"].links])
    assert np.array_equal(np.flatnonzero(got["pattern"].values), got["dst"].links)


@pytest.mark.parametrize("mode", [asc.SelMode.VSEL_CMPMASK_SPR, asc.SelMode.VSEL_TENSOR_TENSOR_MODE])
def test_compare_and_select_go_by_bits(mode):
    def body(d, a, b, bits):
        asc.compare(bits, a, b, asc.CMPMODE.LT, 128)
        asc.select(d, bits, a, b, mode, 100)

    arrays = *(random(128, np.float32, seed) for seed in range(3)), np.zeros(32, np.uint8)
    got, _ = pictured("compare", body, *arrays)
    assert np.array_equal(got["dst"].values, arrays[1] < arrays[2])
    got, _ = pictured("select", body, *arrays)
    assert np.array_equal(
        got["dst"].values, np.where(got["sel_mask"].values, arrays[1][:100], arrays[2][:100])
    )


def test_hover_tells_one_elements_way_and_why_another_is_left():
    hovers = cells(wb.figures.instruction(masked_add(repeat_stride=16), "Add")).hovertext
    assert hovers[130].endswith(
        "repeat 1, lane 2<br>src0 [130] = 130<br>src1 [66] = 0.5<br>→ dst [66] = 130.5"
    )
    assert "lane 40 of repeat 0 is off" in hovers[40]
    assert hovers[64].endswith("not touched<br>holds 64")


def test_a_large_instruction_is_windowed_and_has_no_values():
    run = run_add(size=2**14, tile=2**13, cores=1)
    figure = wb.figures.instruction(run, ("add", -1), repeat=30)
    assert "9 of 128 rows in view" in words(figure) and "spans over 8 KiB" in words(figure)
    assert not cells(figure, "values").text and "repeat 30, lane 0" in cells(figure).hovertext[0]


def test_a_long_run_keeps_few_values_and_says_so():
    run = run_add(size=2**15, tile=128, cores=8)
    size = sum(len(k.stored) + sum(len(s.data) for s in k.found) for k in run._values.values())
    assert 0 < size < 256 * 1024
    assert "not kept" in words(wb.figures.instruction(run, ("add", 20)))
    assert "not kept" not in words(wb.figures.instruction(run, ("add", 2)))


def test_every_kind_of_instruction_draws():
    for run in (run_mixed(), library_sigmoid()):
        for block in (run.blocks[0], run.blocks[-1]):
            for op in {each.op for each in block.instructions}:
                assert op in words(wb.figures.instruction(run, op, core=block.index))


def test_a_library_call_is_a_span_on_a_vector_core():
    (spans,) = [trace for trace in wb.figures.timeline(library_sigmoid()).data if trace.name == "calls"]
    assert len(spans.hovertext) == 1 and "sigmoid" in spans.hovertext[0]


def test_bad_requests_name_the_cause():
    run = masked_add()
    with pytest.raises(ValueError, match="ran no mul; its instructions are: data_copy, pipe_barrier, add"):
        wb.figures.instruction(run, "mul")
    with pytest.raises(ValueError, match="there is no 1"):
        wb.figures.instruction(run, ("add", 1))
    with pytest.raises(TypeError, match="a name and an occurrence"):
        wb.figures.instruction(run, 3)
    with pytest.raises(ValueError, match="has no repeat 3"):
        wb.figures.instruction(run, repeat=3)
    with pytest.raises(ValueError, match="views must list"):
        wb.lab(run, views=["lanes"])


@pytest.mark.parametrize(
    ("number", "text"),
    [
        (127, "127"),
        (0.123, ".12"),
        (-1.26, "-1.3"),
        (99.5, "100"),
        (12345, "12k"),
        (1e-20, "≈0"),
        (130.5, "130"),
    ],
)
def test_a_value_is_rounded_to_fit(number, text):
    assert short(np.float32(number), 3) == text


def plots(lab):
    return {plot["name"]: plot for plot in json.loads(lab._canvas.scene)["plots"]}


def send(lab, action, bar=None, age=0):
    message = {"kind": "instruction", "action": action, "bar": bar, "serial": lab._canvas.serial - age}
    lab._canvas._handle_custom_msg(message, [])


def test_a_lab_can_show_the_picture_alone():
    lab = wb.lab(masked_add, mask=[0, 40, 64], views=["instruction"])
    assert list(plots(lab)) == ["instruction"] and "40 on in each" in lab._text_form()
    lab.controls["mask"].value = 0
    assert "ran no vector instruction" in lab._text_form()
    assert list(wb.lab(lambda views: masked_add(views), views=[1, 2]).controls) == ["views"]


def test_an_opened_picture_follows_the_controls_or_closes():
    lab = wb.lab(run_add, tile=[128, 256, 512], size=512, cores=1)
    send(lab, "open", [0, 1, 2], age=1)
    assert "instruction" not in plots(lab)
    send(lab, "open", [0, 1, 2])
    assert "1 repeat of 128" in json.dumps(plots(lab)["instruction"])
    lab.controls["tile"].value = 256
    assert "2 repeats of 128" in json.dumps(plots(lab)["instruction"])
    send(lab, "next")
    assert "512 B from UB to GM" in json.dumps(plots(lab)["instruction"])
    lab.controls["tile"].value = 512
    assert "instruction" not in plots(lab)
