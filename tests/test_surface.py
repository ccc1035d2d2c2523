"""A program written against a release keeps working: no name, argument, flag or exercise may go."""

import pytest
from surface import breaks, released, surface


def test_every_released_name_is_kept_with_its_arguments():
    now = surface()
    assert sorted(released().keys() - now.keys()) == []
    reasons = {name: breaks(words, now[name]) for name, words in released().items()}
    assert {name: reason for name, reason in reasons.items() if reason} == {}


@pytest.mark.parametrize(
    "new", ["b a c= .d=", "a x c= .d=", "a b c .d=", "a b c=", "a b c= e .d=", "a b .c= .d="]
)
def test_a_break_is_noticed(new):
    assert breaks(["a", "b", "c=", ".d="], new.split())


@pytest.mark.parametrize("new", ["a b c= e= .d=", "a b= c= d=", "a b c= .d= .e= **more"])
def test_an_addition_is_no_break(new):
    assert not breaks(["a", "b", "c=", ".d="], new.split())
