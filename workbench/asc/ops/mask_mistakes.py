"""The words for mistakes with the mask register."""

from ...messages import Mistake

LANES_AS_COUNT = Mistake(
    "mask/lanes-as-count",
    "{call} runs in counter mode, which started at {place}. Its mask of {lanes} lanes is first turned into "
    "bits, and those are read as a count of {count:,} elements.",
    "Set the count with {api.set_vector_mask} and MaskMode COUNTER, and make the call with {field.is_set_mask} "
    "false. If the mask is meant as lanes, call {api.set_mask_norm} first.",
)
NO_COUNT = Mistake(
    "mask/no-count",
    "{call} runs in counter mode, which started at {place}. It reads the mask's low word as a count of "
    "{count:,} elements, which is more than UB holds.",
    "After {api.set_mask_count}, give the count to {api.set_vector_mask} with MaskMode COUNTER.",
)
COUNT_AS_BITS = Mistake(
    "mask/count-as-bits",
    "{call} runs in normal mode, and the mask register holds the count {count:,} from {place}. Its bits are "
    "read as a mask, which switches on {lanes} of the {width} lanes.",
    "Only {api.set_mask_count} starts counter mode: the MaskMode of {api.set_vector_mask} does not. To have "
    "all lanes again, call {api.reset_mask}.",
)
MODE_UNDONE = Mistake(
    "mask/mode-undone",
    "{call} runs in normal mode, since {other_call} at {other} ended counter mode. The bits of the count "
    "{count:,} are read as a mask, which switches on {lanes} of the {width} lanes.",
    "A call with a count, and any library call, leaves normal mode behind. Call {api.set_mask_count} again.",
)
UNDONE = Mistake(
    "mask/undone",
    "{call} uses the mask register, which no longer holds what was set at {place}: {other_call} at {other} "
    "has changed it. This call works on {count:,} elements.",
    "A call with a count, and any library call, leaves normal mode and a full mask behind. A call that is given "
    "a mask leaves that mask. Set the register again after it.",
    "warning",
)
NOTHING_IN_LOW_WORD = Mistake(
    "mask/swapped-words",
    "{call} does nothing: the mask set at {place} has {high:#x} in its high word and 0 in its low word, and "
    "this call reads only the low word.",
    "{api.set_vector_mask} takes the high word first. A mask given as an array has the low word first.",
)
GAP_IN_LOW_WORD = Mistake(
    "mask/maybe-swapped",
    "the mask set at {place} has the high word {high:#x} and the low word {low:#x}. The other way round, they "
    "would switch on the first {lanes} lanes.",
    "{api.set_vector_mask} takes the high word first. A mask given as an array has the low word first.",
    "warning",
)
PLACEHOLDER_USED = Mistake(
    "mask/placeholder",
    "{call} sets its own mask of 0, so it does nothing, and the mask set at {place} is lost.",
    "MASK_PLACEHOLDER is just 0. It goes with {field.is_set_mask} false.",
    "warning",
)
