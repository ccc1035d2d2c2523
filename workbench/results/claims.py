"""What a chapter's text says of a run, put to the test."""

from ..messages import say, translate


def claim(sentence: str, holds: object) -> None:
    """Print a sentence with a tick if it holds, and otherwise with a cross. It never raises."""
    sentence = translate(sentence)
    if holds:
        print(f"✓ {sentence}")
    else:
        print(say("claim/broken", "✗ Not true of the code as it stands: {sentence}", sentence=sentence))
