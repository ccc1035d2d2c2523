"""The routine of the chapters, ready made, so that an exercise shows only what it is about. See docs/kit.md.

None of this is Ascend C. It is plain Python over the calls of `asc`, and short enough to read.
"""

from collections.abc import Iterator
from typing import Any

from .. import asc
from ..asc import GlobalAddress, GlobalTensor, LocalTensor, TPosition, TQue
from ..machine.source import caller_site

__all__ = ["Cube", "Desk", "Stream", "in_gm", "my_tiles"]


def in_gm(address: GlobalAddress) -> GlobalTensor:
    """A GlobalTensor from this address to the end of its array: `kit.in_gm(x + offset)`."""
    tensor = GlobalTensor()
    tensor.set_global_buffer(address)
    return tensor


def my_tiles(size: int, tile: int) -> list[tuple[int, int]]:
    """The offset and count of this block's tiles. The blocks take them in turn, and the last may be short."""
    offsets = range(asc.get_block_idx() * tile, size, asc.get_block_num() * tile)
    return [(offset, min(tile, size - offset)) for offset in offsets]


def _variable_at_the_call() -> str:
    """The name that the learner's line assigns to, if it has just one."""
    target, equals, _ = caller_site().text.partition(" = ")
    return target if equals and target.isidentifier() else ""


class Stream:
    """CopyIn and CopyOut for tiles of up to `tile` elements, exact to the byte.

        stream = kit.Stream(x.dtype, tile=1024)
        for y_local, x_local, count in stream.tiles(size, y, x):
            asc.abs(y_local, x_local, count)

    It makes the kernel's one TPipe, a VECIN queue for each of `inputs`, and a VECOUT queue, each with `buffers` buffers.
    """

    def __init__(self, dtype: Any, tile: int, inputs: int = 1, buffers: int = 2) -> None:
        self.dtype = dtype
        self.tile = tile
        self.pipe = asc.TPipe()
        self.inputs = [TQue(TPosition.VECIN, 1) for _ in range(inputs)]
        self.output = TQue(TPosition.VECOUT, 1)
        for number, queue in enumerate([*self.inputs, self.output]):
            queue._label = "output" if queue is self.output else f"input{number}"
            self.pipe.init_buffer(queue, buffers, tile * dtype.sizeof())

    def scratch(self, dtype: Any, count: int | None = None) -> LocalTensor:
        """One more tile of UB, or `count` elements. Ask for it once, before the loop."""
        buffer = asc.TBuf(TPosition.VECCALC)
        buffer._label = _variable_at_the_call() or "scratch"
        self.pipe.init_buffer(buffer, (count or self.tile) * dtype.sizeof())
        return buffer.get(dtype)

    def tiles(self, size: int, output: GlobalAddress, *inputs: GlobalAddress) -> Iterator[tuple[Any, ...]]:
        """For each of this block's tiles: the output tensor, the input tensors and the count. You write Compute.

        `size` is that of the whole array. Before each pass of your loop the inputs are copied in and dequeued.
        After it the output is copied out and all is freed, so do not leave the loop with `break`.
        """
        for offset, count in my_tiles(size, self.tile):
            exactly = asc.DataCopyExtParams(1, count * self.dtype.sizeof())
            for queue, address in zip(self.inputs, inputs, strict=True):
                local = queue.alloc_tensor(self.dtype)
                asc.data_copy_pad(local, in_gm(address + offset), exactly)
                queue.enque(local)
            sources = [queue.deque(self.dtype) for queue in self.inputs]
            result = self.output.alloc_tensor(self.dtype)
            yield result, *sources, count
            self.output.enque(result)
            for queue, local in zip(self.inputs, sources, strict=True):
                queue.free_tensor(local)
            result = self.output.deque(self.dtype)
            asc.data_copy_pad(in_gm(output + offset), result, exactly)
            self.output.free_tensor(result)


class Desk:
    """For data so small that it all fits in UB: no tiles and no queues, and each copy waits for all pipes.

        desk = kit.Desk()
        x_local = desk.load(x, size)
        asc.abs(x_local, x_local, size)
        desk.store(y, x_local, size)

    It makes the kernel's one TPipe. Each buffer is named after the variable that it is assigned to.
    """

    def __init__(self) -> None:
        self.pipe = asc.TPipe()

    def space(self, dtype: Any, count: int) -> LocalTensor:
        """Room in UB for `count` elements, with nothing in it yet."""
        buffer = asc.TBuf(TPosition.VECCALC)
        buffer._label = _variable_at_the_call() or "desk"
        self.pipe.init_buffer(buffer, count * dtype.sizeof())
        return buffer.get(dtype, count)

    def load(self, address: GlobalAddress, count: int) -> LocalTensor:
        """New room in UB, filled with `count` elements from GM."""
        local = self.space(address.dtype, count)
        asc.data_copy_pad(local, in_gm(address), asc.DataCopyExtParams(1, count * address.dtype.sizeof()))
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        return local

    def store(self, address: GlobalAddress, local: LocalTensor, count: int) -> None:
        """Copy the first `count` elements to GM."""
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        asc.data_copy_pad(in_gm(address), local, asc.DataCopyExtParams(1, count * address.dtype.sizeof()))
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)


class Cube:
    """Queues and moves for products of half, m x k times k x n at a time. All sizes are multiples of 16.

    It makes the kernel's one TPipe, and a queue of one buffer in each position: `a1` and `b1` in L1, `a2` in L0A,
    `b2` in L0B, and `co1` in L0C. A `pitch` is the number of elements in a row of the whole matrix in GM.
    """

    def __init__(self, m: int, k: int, n: int) -> None:
        self.m, self.k, self.n = m, k, n
        pipe = asc.TPipe()
        self.a1 = TQue(TPosition.A1, 1)
        self.b1 = TQue(TPosition.B1, 1)
        self.a2 = TQue(TPosition.A2, 1)
        self.b2 = TQue(TPosition.B2, 1)
        self.co1 = TQue(TPosition.CO1, 1)
        for queue, elements in ((self.a1, m * k), (self.b1, k * n), (self.a2, m * k), (self.b2, k * n)):
            pipe.init_buffer(queue, 1, elements * 2)
        pipe.init_buffer(self.co1, 1, m * n * 4)

    def fetch_a(self, address: GlobalAddress, pitch: int) -> LocalTensor:
        """The m x k tile of A at this address, from GM to L1. Free it with `a1.free_tensor`."""
        return _fetch(self.a1, address, self.m, self.k, pitch)

    def fetch_b(self, address: GlobalAddress, pitch: int) -> LocalTensor:
        """The k x n tile of B at this address, from GM to L1. Free it with `b1.free_tensor`."""
        return _fetch(self.b1, address, self.k, self.n, pitch)

    def multiply(
        self, c_local: LocalTensor, a_tile: LocalTensor, b_tile: LocalTensor, fresh: bool = True
    ) -> None:
        """Load both tiles into L0, and put their product in c_local, or if not `fresh`, add it.

        Get c_local from `co1.alloc_tensor(asc.float32)`. The tiles stay in L1, to be used again or freed.
        """
        a_local = _load(self.a2, a_tile, self.m, self.k, transpose=False)
        b_local = _load(self.b2, b_tile, self.k, self.n, transpose=True)
        asc.mmad(c_local, a_local, b_local, asc.MmadParams(self.m, self.n, self.k, cmatrix_init_val=fresh))
        asc.pipe_barrier(asc.PipeID.PIPE_M)
        self.a2.free_tensor(a_local)
        self.b2.free_tensor(b_local)

    def write_back(self, address: GlobalAddress, c_local: LocalTensor, pitch: int, **options: Any) -> None:
        """Send a result from `co1` to GM, and free it. The options are fields of FixpipeParamsV220."""
        self.co1.enque(c_local)
        c_local = self.co1.deque(asc.float32)
        asc.fixpipe(in_gm(address), c_local, asc.FixpipeParamsV220(self.n, self.m, self.m, pitch, **options))
        self.co1.free_tensor(c_local)


def _fetch(queue: TQue, address: GlobalAddress, rows: int, columns: int, pitch: int) -> LocalTensor:
    tile = queue.alloc_tensor(asc.half)
    asc.data_copy(tile, in_gm(address), asc.Nd2NzParams(1, rows, columns, 0, pitch, rows, 1, 0))
    queue.enque(tile)
    return queue.deque(asc.half)


def _load(queue: TQue, tile: LocalTensor, rows: int, columns: int, transpose: bool) -> LocalTensor:
    local = queue.alloc_tensor(asc.half)
    params = asc.LoadData2DParams(0, columns // 16, rows // 16, if_transpose=transpose)
    for row in range(0, rows, 16):
        asc.load_data(local[row * columns :], tile[row * 16 :], params)
    queue.enque(local)
    return queue.deque(asc.half)
