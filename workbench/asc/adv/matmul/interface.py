"""The calls that a kernel makes on a Matmul object.

Setters only take note. The calls that compute hand a function of the engine to the channel, which runs it on the
cube core: this core in cube-only mode, and otherwise the one that this vector core belongs to.
"""

from collections import deque
from collections.abc import Iterator
from contextlib import AbstractContextManager
from typing import Any, NoReturn

from ....host.cube_tiling import TCubeTiling
from ....machine.arguments import ArgumentError, ranged, whole
from ....machine.core import Core
from ....machine.dtypes import DType, uint64
from ....machine.execution import EndOfKernel
from ....machine.faults import Fault
from ....machine.global_memory import GlobalAddress
from ....machine.trace import Instruction
from ...call import enter
from ...ops.kernel_types import KernelType, declare_type
from ...ops.missing import lacking
from ...tensors import GlobalTensor, LocalTensor, Tensor, require_tensor
from ...tpipe import TPipe
from ..calls import calling
from . import doubts, mistakes
from .channel import Channel, Remote, open_service
from .engine import Engine
from .plan import read_plan
from .product import Block, Product
from .types import CFG_NORM, Declaration, MatmulConfig, MatmulType, require_possible

_MOST_OBJECTS = 4

_ATOMIC = ("", "add", "max", "min")  # by en_atomic


class Matmul:
    """C = A @ B + bias for one core's share, by the plan in a TCubeTiling. Give it to register_matmul first."""

    def __init__(
        self,
        a: MatmulType,
        b: MatmulType,
        c: MatmulType,
        bias: MatmulType | None = None,
        matmul_config: MatmulConfig | None = None,
    ) -> None:
        enter()
        self._declared = Declaration(a, b, c, bias or c, matmul_config or CFG_NORM)
        require_possible(self._declared)
        self._channel: Channel | None = None
        self._engine: Engine | None = None
        self._cache: GlobalTensor | None = None  # where an asynchronous iterate leaves its blocks
        self._cached: deque[tuple[Block, Tensor, Instruction]] = (
            deque()
        )  # each with the signal that it is there
        self._to_count: int | None = None  # blocks of an asynchronous iterate that are still to be announced
        self._all_done: deque[Instruction] = deque()  # the signals that wait_iterate_all takes

    def init(self, tiling: TCubeTiling | GlobalAddress, pipe: TPipe | None = None) -> None:
        """Take a plan, or another one. On a cube core this will do in place of register_matmul."""
        core = enter()
        if self._channel is None:
            if core.launch.grouping is None or core.trace.kind != "cube":
                raise Fault(mistakes.NOT_REGISTERED(call="init"))
            self._channel = Channel(core)
        plan = read_plan(core, tiling, self._declared)
        self._engine, self._to_count = self._channel.engine_for(self._declared, plan), None

    # What to multiply

    def set_tensor_a(self, tensor: Tensor, transpose: bool = False) -> None:
        """A, from this core's first row on. Transposed, it is stored as [K, M]. The blocks start afresh."""
        self._set_input("set_tensor_a", "A", self._declared.a, tensor, transpose)

    def set_tensor_b(self, tensor: Tensor, transpose: bool = False) -> None:
        """B, from this core's first column on. Transposed, it is stored as [N, K]. The blocks start afresh."""
        self._set_input("set_tensor_b", "B", self._declared.b, tensor, transpose)

    def set_bias(self, tensor: Tensor) -> None:
        """A row to add to every row of C, from this core's first column on. In mixed mode it lasts for one product."""
        with self._call("set_bias") as (core, channel, engine):
            kind, allowed = self._declared.bias, self._declared.bias_types
            _require_as_declared("set_bias", "bias", tensor, kind.memory, kind.dtype)
            if kind.dtype not in allowed:
                choices = ", ".join(map(str, allowed))
                raise Fault(mistakes.NO_BIAS_TYPE(a=self._declared.a.dtype, bias=kind.dtype, choices=choices))
            if engine.product.plan.is_bias:
                engine.product.set_bias(channel.in_gm(tensor, (self, "bias")))
            else:
                core.remark("matmul", mistakes.BIAS_UNPLANNED)

    def disable_bias(self) -> None:
        """Add no bias from now on."""
        with self._call("disable_bias") as (_, _, engine):
            engine.product.set_bias(None)

    clear_bias = disable_bias

    def set_tail(self, tail_m: int = -1, tail_n: int = -1, tail_k: int = -1) -> None:
        """Give this core a share other than the plan's, as the last core on an axis needs. -1 keeps a size."""
        self._set_share("set_tail", tail_m, tail_n, tail_k)

    def set_single_shape(self, single_m: int, single_n: int, single_k: int) -> None:
        """The same as set_tail."""
        self._set_share("set_single_shape", single_m, single_n, single_k)

    def set_org_shape(
        self, org_m: int, org_n: int, org_ka: int, org_kb: int | None = None, org_kc: int | None = None
    ) -> None:
        """The shapes as stored, which give the row pitches. `org_kc` is the pitch of C, where that is not N."""
        with self._call("set_org_shape") as (_, _, engine):
            product = engine.product
            product.m, product.n = ranged(org_m, "org_m", low=1), ranged(org_n, "org_n", low=1)
            product.k_a = ranged(org_ka, "org_ka", low=1)
            product.k_b = product.k_a if org_kb is None else ranged(org_kb, "org_kb", low=1)
            product.k_c = ranged(org_kc or 0, "org_kc")

    def set_quant_scalar(self, quant_scalar: int) -> None:
        """One scale for all of C, as the 64 bits that Fixpipe takes."""
        with self._call("set_quant_scalar") as (_, _, engine):
            engine.product.scale = ranged(quant_scalar, "quant_scalar", 2**64 - 1)

    def set_quant_vector(self, quant_vector: Tensor) -> None:
        """A scale for each column of this core's share, as uint64."""
        with self._call("set_quant_vector") as (_, channel, engine):
            require_tensor(quant_vector, "set_quant_vector")
            _require_as_declared(
                "set_quant_vector", "scale", quant_vector, quant_vector._buffer.memory, uint64
            )
            engine.product.scale = channel.in_gm(quant_vector, (self, "scale"))

    def set_workspace(self, addr: GlobalTensor | GlobalAddress, size: int | None = None) -> None:
        """Room in GM for the blocks of an asynchronous iterate. `size` counts elements."""
        enter()
        if isinstance(addr, GlobalAddress):
            address, addr = addr, GlobalTensor()
            addr.set_global_buffer(address)
            if size is not None:
                addr = addr.reinterpret_cast(self._declared.c.dtype)
                addr = addr[: min(ranged(size, "size"), addr.get_size())]
        require_tensor(addr, "set_workspace")
        _require_as_declared("set_workspace", "workspace", addr, "GM", addr.dtype)
        self._cache = addr.reinterpret_cast(self._declared.c.dtype)

    def set_local_workspace(self, tmp_buffer: LocalTensor) -> None:
        """Scratch that only older chips need. It is left untouched."""
        enter()
        require_tensor(tmp_buffer, "set_local_workspace")

    # Computing

    def iterate(self, en_partial_sum: bool = False, sync: bool = True) -> "Iteration":
        """`for i in mm.iterate():` computes one base block of C in each pass, for get_tensor_c to fetch."""
        return Iteration(self, en_partial_sum, sync)

    def iterate_once(self, en_partial_sum: bool = False, sync: bool = True) -> bool:
        """Compute the next base block of C, or return False if none is left.

        `en_partial_sum` adds to the last block instead of starting from zero. Without `sync`, the first call has the
        cube core compute all blocks into the set_workspace area, and later calls only count.
        """
        with self._call("iterate") as (core, channel, engine):
            if not sync and isinstance(channel, Remote):
                return self._iterate_ahead(core, channel, engine)
            if not engine.product.has_begun:
                self._begin(core, "iterate", channel, engine, en_partial_sum)
            block = engine.product.next_block()
            if block is not None:
                with channel.request(engine, keeps_cube=True):
                    engine.compute(block, en_partial_sum)
            return block is not None

    def get_tensor_c(
        self,
        tensor: Tensor | None = None,
        en_atomic: int = 0,
        en_sequential_write: bool = False,
        sync: bool = True,
    ) -> Tensor | None:
        """Write the block that iterate computed: at its place in C, or if sequential, packed at the tensor's start.

        `en_atomic` 1 adds to what GM holds, 2 keeps the larger value and 3 the smaller.
        After an asynchronous iterate, leave out the tensor to get the block in GM.
        """
        op = "get_tensor_c"
        with self._call(op) as (core, channel, engine):
            product = engine.product
            if self._to_count is not None:
                return self._take_cached(core, channel, product, tensor)
            if engine.block is None:
                raise Fault(mistakes.NO_BLOCK())
            tensor = self._require_output(op, channel, tensor, en_atomic)
            place = product.place(op, engine.block, tensor, en_sequential_write)
            if en_sequential_write:
                doubts.about_sequence(core, product, engine.block)
            else:
                doubts.about_offsets(core, product, tensor)
            if isinstance(tensor, LocalTensor) and isinstance(channel, Remote):
                staged = channel.room_for(tensor, (self, "C"))
                with channel.request(engine, refills=True):
                    engine.write(staged, place)
                channel.finish()
                channel.fetch(tensor, staged, place.end if en_sequential_write else tensor.get_size())
            else:
                with channel.request(engine):
                    engine.write(tensor, place, _ATOMIC[en_atomic])
                if sync:
                    channel.finish()
        return None

    def iterate_all(
        self,
        tensor: Tensor,
        en_atomic: int = 0,
        sync: bool = True,
        en_sequential_write: bool = False,
        wait_iterate_all: bool = False,
        fake_msg: bool = False,
    ) -> None:
        """Compute all of this core's share, and write each block to its place.

        Without `sync` it returns at once. Pass `wait_iterate_all`, and call that before C is used.
        """
        op = "iterate_all"
        with self._call(op) as (core, channel, engine):
            if en_sequential_write:
                raise Fault(mistakes.ALL_SEQUENTIAL())
            if fake_msg:
                raise lacking(mistakes.FAKE_LACKING)
            product, tensor = engine.product, self._require_output(op, channel, tensor, en_atomic)
            self._begin(core, op, channel, engine)
            doubts.about_offsets(core, product, tensor)
            work = [(block, product.place(op, block, tensor)) for block in iter(product.next_block, None)]
            is_local = isinstance(tensor, LocalTensor)
            target = (
                channel.room_for(tensor, (self, "C")) if is_local and isinstance(channel, Remote) else tensor
            )
            with channel.request(engine, refills=is_local):
                for block, place in work:
                    engine.compute(block)
                    engine.write(target, place, _ATOMIC[en_atomic])
            if sync or is_local:
                channel.finish()
            elif wait_iterate_all and isinstance(channel, Remote):
                self._all_done.append(channel.reply())
            if is_local and isinstance(channel, Remote):
                channel.fetch(tensor, target, max((place.end for _, place in work), default=0))

    def wait_iterate_all(self) -> None:
        """Wait until an iterate_all with `sync=False, wait_iterate_all=True` has written all of C."""
        with self._call("wait_iterate_all") as (_, channel, _):
            if isinstance(channel, Remote):
                if not self._all_done:
                    raise Fault(mistakes.NOTHING_TO_AWAIT())
                channel.wait(self._all_done.popleft())

    def end(self) -> None:
        """Give up L1 and the L0s, so that another Matmul object may work."""
        if self._engine is None:
            return
        with self._call("end") as (_, channel, engine):
            channel.leave(self)
            engine.block = None
            self._restart(engine.product)

    # What the calls have in common

    def _call(self, op: str) -> AbstractContextManager[tuple[Core, Channel, Engine]]:
        """Instructions within this are parts of one call of the object."""
        core = enter()
        if self._channel is None:
            raise Fault(mistakes.NOT_REGISTERED(call=op))
        if self._engine is None:
            raise Fault(mistakes.NO_PLAN(call=op))
        return calling(core, op, (core, self._channel, self._engine))

    def _restart(self, product: Product) -> None:
        product.restart()
        self._to_count = None

    def _set_input(self, op: str, operand: str, kind: MatmulType, tensor: Tensor, transpose: bool) -> None:
        with self._call(op) as (core, channel, engine):
            if isinstance(tensor, int | float):
                raise lacking(mistakes.SCALAR_LACKING, call=op)
            _require_as_declared(op, operand, tensor, kind.memory, kind.dtype)
            if transpose and not kind.is_trans:
                core.remark("matmul", lambda: mistakes.TRANSPOSE_UNDECLARED(call=op, operand=operand))
            elif kind.is_trans and not transpose and kind.dtype.itemsize != 2:
                core.remark(
                    "matmul", lambda: mistakes.TRANSPOSE_FIXED(call=op, operand=operand, dtype=kind.dtype)
                )
            transposed = kind.is_trans and (bool(transpose) or kind.dtype.itemsize != 2)
            engine.product.inputs[operand] = channel.in_gm(tensor, (self, operand)), transposed
            self._restart(engine.product)

    def _set_share(self, op: str, *sizes: int) -> None:
        with self._call(op) as (_, _, engine):
            product = engine.product
            given = [whole(size, axis) for size, axis in zip(sizes, "mnk", strict=True)]
            if any(size < 1 and size != -1 for size in given):
                raise Fault(mistakes.EMPTY_SHARE(call=op, m=given[0], n=given[1], k=given[2]))
            m, n, k = (old if new == -1 else new for old, new in zip(product.share, given, strict=True))
            product.share = m, n, k
            self._restart(product)

    def _begin(self, core: Core, op: str, channel: Channel, engine: Engine, adds: bool = False) -> None:
        """The first block of a product is about to be computed."""
        channel.occupy(self, op)
        engine.product.begin(core, op, adds, keeps_bias=not isinstance(channel, Remote))
        doubts.about_transposes(core, engine.product)
        engine.start()

    def _require_output(self, op: str, channel: Channel, tensor: Tensor | None, en_atomic: int) -> Tensor:
        require_tensor(tensor, op)
        assert tensor is not None
        _require_as_declared(op, "C", tensor, self._declared.c.memory, self._declared.c.dtype)
        ranged(en_atomic, "en_atomic", len(_ATOMIC) - 1)
        if isinstance(tensor, LocalTensor) and not isinstance(channel, Remote):
            raise Fault(mistakes.NO_UB(call=op))
        return tensor

    def _iterate_ahead(self, core: Core, channel: Remote, engine: Engine) -> bool:
        product = engine.product
        if self._to_count is None:
            if self._cache is None:
                raise Fault(mistakes.NO_CACHE())
            self._begin(core, "iterate", channel, engine)
            blocks, apart = list(iter(product.next_block, None)), product.plan.base_m * product.plan.base_n
            places = [product.place("iterate", block, None, sequential=True) for block in blocks]
            needed = (len(blocks) - 1) * apart + places[-1].end
            if needed > self._cache.get_size():
                raise Fault(
                    mistakes.CACHE_TOO_SMALL(needed=needed, blocks=len(blocks), size=self._cache.get_size())
                )
            self._cached.clear()
            with channel.request(engine, refills=True):
                for number, (block, place) in enumerate(zip(blocks, places, strict=True)):
                    target = self._cache[number * apart :][: place.end]
                    engine.compute(block)
                    engine.write(target, place)
                    self._cached.append((block, target, channel.reply()))
            self._to_count = len(blocks)
        if self._to_count == 0:
            return False
        self._to_count -= 1
        return True

    def _take_cached(
        self, core: Core, channel: Channel, product: Product, tensor: Tensor | None
    ) -> Tensor | None:
        assert isinstance(channel, Remote)
        if not self._cached:
            raise Fault(mistakes.NO_BLOCK())
        block, cached, written = self._cached.popleft()
        channel.wait(written)
        doubts.about_sequence(core, product, block)
        if tensor is None:
            return cached
        if isinstance(tensor, GlobalTensor):
            raise lacking(mistakes.ASYNC_TO_GM_LACKING)
        _require_as_declared("get_tensor_c", "C", tensor, "UB", self._declared.c.dtype)
        product.place("get_tensor_c", block, tensor, sequential=True)
        channel.fetch(tensor, cached, cached.get_size())
        return None


class Iteration:
    """What `iterate` returns. Each pass of a `for`, or each test by a `while`, computes one block."""

    def __init__(self, matmul: Matmul, en_partial_sum: bool, sync: bool) -> None:
        self._matmul, self._options = matmul, (en_partial_sum, sync)

    def __bool__(self) -> bool:
        return self._matmul.iterate_once(*self._options)

    def __iter__(self) -> Iterator[int]:
        count = 0
        while self:
            yield count
            count += 1

    def __enter__(self) -> NoReturn:
        raise ArgumentError(mistakes.ITERATE_WITH())

    def __exit__(self, *_: object) -> None:
        """Python looks for this before it calls __enter__."""


def register_matmul(
    pipe: TPipe,
    workspace: GlobalAddress | None,
    matmul: Matmul,
    tiling: Any = None,
    *more: Any,
    cube_only: bool = False,
) -> None:
    """Set up to four Matmul objects to work, each followed by its tiling. `workspace` is the system workspace.

    A kernel without a type becomes a mixed one. Its cube cores then end here and serve their vector cores, so all
    that follows is vector code. With `cube_only`, or in a kernel of cube cores alone, it is the cube cores that go on.
    """
    core = enter()
    listed: list[Any] = [matmul, tiling, *more]
    objects, tilings = listed[::2], listed[1::2]
    if not (isinstance(pipe, TPipe) and all(isinstance(each, Matmul) for each in objects)):
        raise ArgumentError(mistakes.REGISTER_ARGUMENTS())
    if len(objects) > _MOST_OBJECTS:
        raise Fault(mistakes.TOO_MANY_OBJECTS(count=len(objects), most=_MOST_OBJECTS))
    if not core.chip.split:
        raise lacking(mistakes.CHIP_LACKING, chip=core.chip)
    declare_type(core, KernelType.AIC_ONLY if cube_only else KernelType.MIX_AIC_1_2)
    is_cube = core.trace.kind == "cube"
    if core.launch.is_mixed and not cube_only:
        with calling(core, "register_matmul", None):
            if is_cube:
                open_service(core, workspace, len(objects))
                raise EndOfKernel
            channel: Channel = Remote(core, workspace)
    elif is_cube:
        channel = Channel(core)
    elif core.launch.is_mixed:
        raise EndOfKernel
    else:
        raise Fault(mistakes.NO_CUBE())
    for each in objects:
        each._channel = channel
    for each, its_tiling in zip(objects, tilings, strict=False):
        if its_tiling is not None:
            each.init(its_tiling)


def _require_as_declared(op: str, operand: str, tensor: Tensor, memory: str, dtype: DType) -> None:
    require_tensor(tensor, op)
    found = tensor._buffer.memory
    if found != memory:
        raise Fault(
            mistakes.OTHER_MEMORY(call=op, operand=operand, tensor=tensor._name(), found=found, memory=memory)
        )
    if tensor.dtype is not dtype:
        raise Fault(
            mistakes.OTHER_TYPE(
                call=op, operand=operand, tensor=tensor._name(), found=tensor.dtype, dtype=dtype
            )
        )
