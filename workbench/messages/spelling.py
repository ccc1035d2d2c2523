"""The names of the API as the learner writes them: `data_copy_pad` in Python, `DataCopyPad` in C++."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_speaking_cpp: ContextVar[bool] = ContextVar("speaking_cpp", default=False)

_IRREGULAR = {
    "bitwise_and": "And",
    "bitwise_or": "Or",
    "bitwise_not": "Not",
    "swiglu": "SwiGLU",
    "enque": "EnQue",
    "deque": "DeQue",
    "trans_data_to_5hd": "TransDataTo5HD",
    "set_hf32_mode": "SetHF32Mode",
    "set_hf32_trans_mode": "SetHF32TransMode",
    "set_mm_layout_transform": "SetMMLayoutTransform",
    "set_mm_row_major": "SetMMRowMajor",
    "set_mm_column_major": "SetMMColumnMajor",
    "get_sff_value": "GetSFFValue",
    "scalar_get_sff_value": "ScalarGetSFFValue",
    "read_gm_by_pass_dcache": "ReadGmByPassDCache",
    "write_gm_by_pass_dcache": "WriteGmByPassDCache",
    "ib_set": "IBSet",
    "ib_wait": "IBWait",
    "register_matmul": "REGIST_MATMUL_OBJ",
    "get_sys_workspace": "GetSysWorkSpacePtr",
    "printf": "printf",
    "softmax": "SoftMax",
    "simple_softmax": "SimpleSoftMax",
    "log_softmax": "LogSoftMax",
    "rmsnorm": "RmsNorm",
    "layernorm": "LayerNorm",
    "layernorm_rstd": "LayerNorm",
    "fetch_event_id": "FetchEventID",
    "alloc_event_id": "AllocEventID",
    "release_event_id": "ReleaseEventID",
    "get_tiling_data": "GET_TILING_DATA",
    "tiling_key_is": "TILING_KEY_IS",
}


def cpp_call(name: str) -> str:
    """The C++ name of a function or method."""
    return _IRREGULAR.get(name) or "".join(word[:1].upper() + word[1:] for word in name.split("_"))


def cpp_field(name: str) -> str:
    """The C++ name of a struct's field, or of an argument."""
    first, *rest = name.split("_")
    return first + "".join(word[:1].upper() + word[1:] for word in rest)


@contextmanager
def in_cpp(speaking: bool = True) -> Iterator[None]:
    """Messages that are worded inside this use the C++ names."""
    token = _speaking_cpp.set(speaking)
    try:
        yield
    finally:
        _speaking_cpp.reset(token)


def speaking_cpp() -> bool:
    """Whether they do so now. Whatever is worded later can give this to `in_cpp`."""
    return _speaking_cpp.get()


def spelled(name: str) -> str:
    """A function or method in the learner's language. Anything but a Python name stays as it is."""
    return cpp_call(name) if _speaking_cpp.get() and name.isidentifier() else name


def spelled_field(name: str) -> str:
    """A field or an argument in the learner's language. Its struct may stand before it, with a dot."""
    struct, dot, field = name.rpartition(".")
    if _speaking_cpp.get() and field.isidentifier():
        return struct + dot + cpp_field(field)
    return name
