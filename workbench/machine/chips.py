"""Chips as frozen records. A figure is sourced unless the chip lists it in `assumed`."""

from dataclasses import dataclass

from ..messages import engine as words

KIB = 1024
LOCAL_MEMORIES = ("UB", "L1", "L0A", "L0B", "L0C", "BT", "FB")
MEMORIES = ("GM", *LOCAL_MEMORIES)


@dataclass(frozen=True, repr=False)
class Chip:
    """One NPU. Sizes are in bytes, rates in bytes per cycle and latencies in cycles."""

    name: str
    family: str = "910B"
    clock_mhz: int = 1850
    vector_cores: int = 48
    cube_cores: int = 24
    split: bool = True  # cube and vector units sit in different cores

    ub: int = 192 * KIB
    l1: int = 512 * KIB
    l0a: int = 64 * KIB
    l0b: int = 64 * KIB
    l0c: int = 128 * KIB
    l2: int = 192 << 20
    device_memory: int = 64 << 30  # only reported to tiling functions

    bus_rate: int = 825  # HBM, for all cores together
    read_rate: int = 45  # one core, from HBM
    write_rate: int = 64  # one core, UB to GM
    fixpipe_rate: int = 117
    l0a_rate: int = 256
    l0b_rate: int = 128
    read_latency: int = 335  # from HBM
    write_latency: int = 140
    l2_rate: int = 3300  # L2, for all cores together
    l2_to_ub_rate: int = 125  # one core
    l2_to_l1_rate: int = 160
    l2_latency: int = 180

    saturates: bool = False  # half and integer results clamp, rather than reach inf or wrap
    calibrated: bool = False  # published timings of this very chip stand behind the model
    assumed: frozenset[str] = frozenset()
    bt: int = KIB  # the bias table
    bt_rate: int = 32
    fb: int = 4 * KIB  # the Fixpipe buffer

    def capacity(self, memory: str) -> int:
        """Bytes in one core's UB, L1, L0A, L0B, L0C, BT or FB."""
        if memory not in LOCAL_MEMORIES:
            raise ValueError(words.NOT_ON_CHIP(memory=memory, choices=", ".join(LOCAL_MEMORIES)))
        return int(getattr(self, memory.lower()))

    def cores(self, kind: str) -> int:
        """How many "cube" or "vector" cores there are."""
        return self.cube_cores if kind == "cube" else self.vector_cores

    def __str__(self) -> str:
        return self.name

    def __repr__(self) -> str:
        shown = [name for name in LOCAL_MEMORIES if name not in ("BT", "FB")]
        sizes = ", ".join(f"{name} {self.capacity(name) / KIB:g} KiB" for name in shown)
        cores = f"{self.cube_cores} cube + {self.vector_cores} vector" if self.split else self.vector_cores
        timing = "" if self.calibrated else "; timing uncalibrated"
        return f"<Chip {self.name}: {cores} cores at {self.clock_mhz} MHz; {sizes}{timing}>"


_GM = frozenset({"bus_rate", "read_latency", "write_latency", "l2_rate", "l2_latency", "saturates"})
CHIPS = {
    preset.name: preset
    for preset in (
        Chip("910B1", calibrated=True, assumed=frozenset({"saturates"})),
        # The siblings keep the share of nominal memory bandwidth that the 910B1 reaches: 1.49 of 1.8 TB/s.
        Chip("910B2", clock_mhz=1800, bus_rate=754, assumed=_GM),
        Chip("910B3", clock_mhz=1800, vector_cores=40, cube_cores=20, bus_rate=754, assumed=_GM),
        Chip(
            "910B4",
            clock_mhz=1500,
            vector_cores=40,
            cube_cores=20,
            bus_rate=452,
            l2_rate=2750,
            l2=96 << 20,
            device_memory=32 << 30,
            assumed=_GM,
        ),
        Chip(
            "310B1",
            family="310B",
            clock_mhz=1224,
            vector_cores=1,
            cube_cores=1,
            split=False,
            ub=248 * KIB,
            l1=1024 * KIB,
            l2=4 << 20,
            device_memory=32 << 30,
            bus_rate=17,
            read_rate=17,
            write_rate=17,
            l2_rate=256,
            l0a_rate=512,
            l0b_rate=256,
            saturates=True,
            assumed=_GM
            | {
                "read_rate",
                "write_rate",
                "fixpipe_rate",
                "l0a_rate",
                "l0b_rate",
                "l2_to_ub_rate",
                "l2_to_l1_rate",
            },
        ),
    )
}
