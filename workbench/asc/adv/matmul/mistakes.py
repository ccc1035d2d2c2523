"""What the Matmul object says about a kernel that misuses it."""

from ....messages import Mistake, Phrase

# Arguments
NOT_A_CONFIG = Phrase(
    "argument/matmul-config", "the config of a Matmul must be a MatmulConfig, not {given!r}"
)
NOT_A_TYPE = Phrase("argument/matmul-type", "a Matmul needs a MatmulType for {operand}, not {given!r}")
NOT_A_TILING = Phrase("argument/matmul-tiling", "a Matmul needs a TCubeTiling as its plan, not {kind}")
REGISTER_ARGUMENTS = Phrase(
    "argument/register-matmul",
    "{api.register_matmul} takes a TPipe, the system workspace, and then each Matmul followed by its tiling",
)
ITERATE_WITH = Phrase(
    "argument/iterate-with",
    "Python cannot repeat the body of a `with`: write `for i in matmul.iterate():`",
)

# Declaring and registering
NO_FORMAT = Mistake(
    "matmul/format", "a Matmul's {operand} cannot be in the format {format}.", "It may be {choices}."
)
NO_INPUTS = Mistake(
    "dtype/matmul-inputs",
    "a Matmul cannot multiply {a} by {b}.",
    "A and B need the same type, one of {choices}.",
)
NO_RESULT = Mistake(
    "dtype/matmul-result", "a Matmul of {a} cannot give a C of {c}.", "It can give {choices}."
)
NO_BIAS_TYPE = Mistake(
    "dtype/matmul-bias",
    "a Matmul of {a} takes no bias of {bias}.",
    "Declare a MatmulType for the bias, of {choices}. Without one it has the type of C.",
)
TOO_MANY_OBJECTS = Mistake(
    "matmul/too-many",
    "{api.register_matmul} is given {count} Matmul objects, and takes at most {most}.",
    "Let one object do several products. {api.init} gives it another plan.",
)
NO_CUBE = Mistake(
    "matmul/no-cube",
    "a Matmul object needs a cube core, and this kernel's type gives it only vector cores.",
    "Declare the kernel type MIX_AIC_1_2, or none.",
)
NO_WORKSPACE = Mistake(
    "matmul/no-workspace",
    "in mixed mode a Matmul object passes its requests through the system workspace, and there is none. "
    "The chip would fault or hang.",
    "Give the kernel a workspace of 16 MiB, plus what it needs for itself. An operator's host has that figure "
    "from GetLibApiWorkSpaceSize().",
)
SMALL_WORKSPACE = Mistake(
    "matmul/small-workspace",
    "the system workspace takes 16,777,216 B, and {array} has {nbytes:,} B. The chip would write past its end.",
    "Give the kernel a workspace of 16 MiB, plus what it needs for itself. An operator's host has that figure "
    "from GetLibApiWorkSpaceSize().",
)
WORKSPACE_FULL = Mistake(
    "unsupported/matmul-staging",
    "{tensor} must pass through the system workspace, and this core's share of that is full.",
    "The emulator divides it evenly among the vector cores. Use smaller tensors in UB.",
)
NOT_REGISTERED = Mistake(
    "matmul/not-registered",
    "{call} is called on a Matmul object that has no cube core yet.",
    "Give the object to {api.register_matmul} first.",
)
NO_PLAN = Mistake(
    "matmul/no-plan",
    "{call} is called on a Matmul object that has no plan yet.",
    "Give its TCubeTiling to {api.register_matmul}, or to {api.init}.",
)
NOT_ENDED = Mistake(
    "matmul/not-ended",
    "{call} starts this Matmul object, while the one that worked at {place} still holds L1 and the L0s. "
    "On the chip their buffers and flags clash.",
    "Call {api.end} on that one first.",
)

# The plan
PLAN_EMPTY = Mistake(
    "matmul/empty-plan",
    "the Matmul object is given a plan that nobody has filled in: its base block is 0 x 0 x 0.",
    "{api.get_tiling} returns -1 when it finds no plan. Check that on the host, and that the kernel reads the struct.",
)
PLAN_NOT_POSITIVE = Mistake(
    "matmul/plan-size",
    "{name} in the Matmul object's plan is {value}, and must be at least 1.",
    "Let a planner fill in the TCubeTiling, and check that {api.get_tiling} does not return -1.",
)
PLAN_CHOICE = Mistake(
    "matmul/plan-choice",
    "{name} in the Matmul object's plan is {value}, and must be {first} or {second}.",
    "Let a planner fill in the TCubeTiling, and check that {api.get_tiling} does not return -1.",
)
PLAN_UNALIGNED = Mistake(
    "matmul/plan-alignment",
    "{name} in the Matmul object's plan is {value}, and must be a multiple of {unit}.",
    "Round it up. The object shortens the blocks at the edges by itself.",
)
PLAN_SHALLOW = Mistake(
    "matmul/plan-depth",
    "{depth} is {value}, and with the MDL config one packet has {step} x {step_k} = {blocks} base blocks.",
    "Make the depth that product, or twice it for two buffers.",
)
PLAN_STEPS = Mistake(
    "matmul/plan-steps",
    "with the MDL config {step} must be 1, unless {step_k} covers all {k_steps} base blocks of K.",
    "Let the packet grow along K first.",
)
PLAN_OUT_OF_STEP = Mistake(
    "matmul/plan-packets",
    "K takes {of_a} packets of A and {of_b} of B. With the MDL config, one of these numbers must divide the other.",
    "Choose the steps along K so that it does.",
)
PLAN_TOO_LARGE = Mistake(
    "capacity/matmul-plan",
    "the Matmul object's plan needs {needed:,} B of {memory}, and {chip} has {free:,} B for it: {listed}.",
    "Check that the host planned for the same types and transposes as the kernel declares, or use smaller base blocks.",
)

# Inputs
OTHER_MEMORY = Mistake(
    "position/matmul-operand",
    "{call} is given {tensor} in {found}, and this Matmul object takes its {operand} in {memory}.",
    "The tensor, its MatmulType and the host's plan must all name the same position.",
)
OTHER_TYPE = Mistake(
    "dtype/matmul-operand",
    "{call} is given {tensor} of {found}, and this Matmul object's {operand} is of {dtype}.",
    "The tensor, its MatmulType and the host's plan must all name the same type.",
)
TRANSPOSE_UNDECLARED = Mistake(
    "matmul/transpose",
    "{call} says that {operand} is transposed, and its MatmulType does not allow that. The chip gives wrong numbers.",
    "Set {field.is_trans} in the MatmulType, and tell the host's planner too.",
)
TRANSPOSE_FIXED = Mistake(
    "matmul/transpose-fixed",
    "{call} says that {operand} is not transposed, and its MatmulType says that it is. For {dtype} they must agree.",
    "Say the same in the call, in the MatmulType and to the host's planner.",
)
NO_INPUT = Mistake(
    "matmul/no-input", "{call} is called before {setter_call}.", "Give the object both of its inputs first."
)
EMPTY_SHARE = Mistake(
    "matmul/empty-share",
    "{call} is given {m} x {n} x {k}. Each size must be at least 1, or -1 to keep it.",
    "A core with nothing to do should return: test {api.get_block_idx}() against {field.used_core_num}.",
)
OUTSIDE = Mistake(
    "out-of-bounds/matmul",
    "{call} needs {needed:,} elements of {operand} for a share of {m} x {n} x {k}, and the tensor in {array} has "
    "{size:,} from where it starts.",
    "The last core on an axis needs {api.set_tail}. Check this core's offset too, which differs for a transposed input.",
)
SURPLUS_VECTOR = Phrase(
    "out-of-bounds/matmul-surplus-vector",
    "This is vector core {index}, and the plan has shares for {used}. A mixed launch numbers its vector cores on through "
    "all blocks, so it needs fewer blocks than shares. Return unless {api.get_block_idx}() is below {field.used_core_num}.",
)
SECOND_HALF = Phrase(
    "out-of-bounds/matmul-second-half",
    "This is vector core {index} of {cores}, though {api.get_block_num}() gives {blocks}: it counts groups. Divide the "
    "work by the plan's shares, and give the last on an axis {api.set_tail}.",
)
SURPLUS_CUBE = Phrase(
    "out-of-bounds/matmul-surplus-cube",
    "This is core {index}, and the plan has shares for {used}. Return unless {api.get_block_idx}() is below "
    "{field.used_core_num}.",
)
WIDER_THAN_STORED = Mistake(
    "out-of-bounds/matmul-pitch",
    "this core's share reaches {size:,} elements across {operand}, which is stored only {pitch:,} across.",
    "Shorten the share with {api.set_tail}, or give the stored shapes to {api.set_org_shape}.",
)
LONG_ROWS = Mistake(
    "matmul/long-rows",
    "the rows of {operand} are {pitch:,} elements apart, and one copy steps over at most {most:,}.",
    "Make the config with {field.intrinsics_limit} true, which copies such a matrix row by row.",
)
BIAS_UNPLANNED = Mistake(
    "matmul/bias-unplanned",
    "{api.set_bias} is called, and {field.is_bias} in the plan is 0, so there is no room for a bias. None is added.",
    "Call {api.enable_bias} on the host's planner.",
)
BIAS_MISSING = Mistake(
    "matmul/bias-missing",
    "{field.is_bias} in the plan is 1, and {api.set_bias} has not been called. No bias is added.",
    "Call {api.set_bias}, or {api.disable_bias} if that is meant.",
    "warning",
)
BIAS_LAPSED = Mistake(
    "matmul/bias-lapsed",
    "in mixed mode a bias lasts for one product, and {api.set_bias} has not been called for this one. No bias is added.",
    "Call {api.set_bias} again, or {api.disable_bias} if that is meant.",
    "warning",
)
NO_SCALE = Mistake(
    "matmul/no-scale",
    "this Matmul object turns {sum} into {c}, which needs a scale, and it has none.",
    "Call {api.set_quant_scalar} or {api.set_quant_vector} first.",
)

# Results
NO_BLOCK = Mistake(
    "matmul/no-block",
    "{api.get_tensor_c} finds no block of C to fetch. The chip would hang, or write what L0C held before.",
    "Call it once in each pass of a loop over {api.iterate}().",
)
PARTIAL_SUM = Mistake(
    "matmul/partial-sum",
    "{field.en_partial_sum} adds to the one block in L0C, and a share of {m} x {n} is more than a block of "
    "{base_m} x {base_n}.",
    "Make the share one base block.",
)
NOTHING_TO_ADD_TO = Mistake(
    "matmul/no-partial-sum",
    "{field.en_partial_sum} adds to this object's last block, and L0C does not hold that.",
    "Leave it false for the first product, and call {api.get_tensor_c} only after the last.",
)
PAST_UB = Mistake(
    "out-of-bounds/matmul-ub",
    "{call} needs {needed:,} elements of {tensor}, which has {size:,}.",
    "One block takes {field.base_m} x {field.base_n} elements, and {api.iterate_all} the core's whole share.",
)
WRITE_IN_SEQUENCE = Phrase(
    "out-of-bounds/matmul-sequential",
    "Without {field.en_sequential_write}, each block goes to its place in the whole share. Set it, to get each block at "
    "the tensor's start.",
)
ALL_SEQUENTIAL = Mistake(
    "matmul/all-sequential",
    "{api.iterate_all} does not take {field.en_sequential_write} on this chip.",
    "Loop over {api.iterate}(), and give it to {api.get_tensor_c}.",
)
NO_UB = Mistake(
    "position/matmul-no-ub",
    "{call} is given a tensor in UB, and in cube-only mode no vector core takes part.",
    "Keep all operands in GM, or use mixed mode.",
)
NO_CACHE = Mistake(
    "matmul/no-cache",
    "an asynchronous {api.iterate} leaves its blocks in GM, and has been given no place for them. The chip would fault.",
    "Call {api.set_workspace} first, with room for this core's share in whole base blocks.",
)
CACHE_TOO_SMALL = Mistake(
    "out-of-bounds/matmul-cache",
    "an asynchronous {api.iterate} needs {needed:,} elements for its {blocks} blocks, and {api.set_workspace} gave it "
    "{size:,}.",
    "Each block takes {field.base_m} x {field.base_n} elements, even a short one.",
)
NOTHING_TO_AWAIT = Mistake(
    "matmul/nothing-to-await",
    "{api.wait_iterate_all} waits for a signal that nothing sends. The chip would hang.",
    "Call {api.iterate_all} first, without {field.sync} and with {field.wait_iterate_all}.",
)

# Doubts
SHORT_BLOCK = Mistake(
    "matmul/short-block",
    "{api.get_tensor_c} writes a block that is only {width} wide. Its rows are then {width} apart, and not {base_n}.",
    "Copy it out with its own width as the pitch.",
    "warning",
)
ORDER_N_FIRST = Mistake(
    "matmul/order-n-first",
    "{field.iterate_order} in the plan is 1, so the blocks go along N first, in groups of {step} down M.",
    "Place each block by that order, or have the host plan for FIRSTM.",
    "warning",
)
ORDER_GROUPED = Mistake(
    "matmul/order-grouped",
    "{field.step_n} in the plan is {step}, so the blocks go down M in groups of {step} along N, not column by column.",
    "Place each block by that order, or set {field.step_n} to 1.",
    "warning",
)
NOT_ZEROED = Mistake(
    "matmul/not-zeroed",
    "the Matmul object adds its result to {array}, which did not hold zeros.",
    "Clear it before the first product, or leave {field.en_atomic} at 0.",
    "warning",
)
OFFSETS_APART = Mistake(
    "matmul/offsets",
    "this core's part of C starts at row {row:,}, column {column:,}. That needs {operand} from element {needed:,} "
    "of its matrix, and it was given from element {given:,}.",
    "A plain A moves on by a row of K for each row of C, and a plain B by one element for each column. "
    "For a transposed input it is the other way round.",
    "warning",
)
HOST_TRANSPOSED = Mistake(
    "matmul/host-transposed",
    "the host planned for a transposed {operand}, and the kernel gives it as a plain one.",
    "Say so in its MatmulType too, and in {setter_call}.",
    "warning",
)

# Left out
POSITION_LACKING = Mistake(
    "unsupported/matmul-position",
    "a Matmul with its {operand} at position {position} is real Ascend C that this emulator lacks.",
)
BATCH_LACKING = Mistake(
    "unsupported/matmul-batch", "a batch Matmul is real Ascend C that this emulator lacks."
)
SCALAR_LACKING = Mistake(
    "unsupported/matmul-scalar", "{call} with a number is real Ascend C that this emulator lacks."
)
FAKE_LACKING = Mistake(
    "unsupported/matmul-fake",
    "{api.iterate_all} with {field.fake_msg} is real Ascend C that this emulator lacks.",
)
ASYNC_TO_GM_LACKING = Mistake(
    "unsupported/matmul-async-gm",
    "{api.get_tensor_c} into GM after an asynchronous {api.iterate} is real Ascend C that this emulator lacks.",
)
CHIP_LACKING = Mistake(
    "unsupported/matmul-chip", "the Matmul object on {chip} is real Ascend C that this emulator lacks."
)
