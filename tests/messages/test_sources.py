"""The package's messages, as its source spells them out."""

import ast
import re
from collections import defaultdict
from string import Formatter

import pytest
from catalogue import PACKAGE, callee, sources, strings_of

WORDED_AT_ONCE = ("say", "say_count")
WORDED_LATER = ("Mistake", "Phrase")

TREES = {path.relative_to(PACKAGE).as_posix(): ast.parse(path.read_text("utf-8")) for path in sources()}


def nodes(kind):
    return [(file, node) for file, tree in TREES.items() for node in ast.walk(tree) if isinstance(node, kind)]


def messages():
    return [(file, call) for file, call in nodes(ast.Call) if callee(call) in WORDED_AT_ONCE + WORDED_LATER]


def texts(call):
    return [ast.literal_eval(string) for string in strings_of(call)]


def fields(*templates):
    """The fields that a caller must supply."""
    names = set()
    for template in templates:
        for _, name, spec, _ in Formatter().parse(template):
            if name is not None:
                names |= {re.split(r"[.\[]", name)[0], *fields(spec)}
    return names - {"api", "field"}


def supplies(call, wanted, optional=frozenset()):
    given = {keyword.arg for keyword in call.keywords}
    if None in given:  # **fields hides some
        return given - {None} <= wanted | optional
    return wanted <= given <= wanted | optional


def test_ids_and_templates_are_literals():
    computed = [
        f"{file}:{call.lineno}"
        for file, call in messages()
        if len(strings_of(call)) < 2 or not all(isinstance(s, ast.Constant) for s in strings_of(call))
    ]
    assert messages() and not computed


def test_ids_are_well_formed():
    ids = [texts(call)[0] for _, call in messages()]
    assert not [
        name for name in ids if not re.fullmatch(r"[a-z0-9]+(-[a-z0-9]+)*/[a-z0-9]+(-[a-z0-9]+)*", name)
    ]


def test_ids_are_unique():
    places = defaultdict(list)
    for file, call in messages():
        places[texts(call)[0]].append(f"{file}:{call.lineno}")
    assert not {name: found for name, found in places.items() if len(found) > 1}


def test_say_is_given_exactly_its_fields():
    wrong = []
    for file, call in messages():
        wanted = fields(*texts(call)[1:])
        if callee(call) == "say_count":
            wanted.discard("count")
        if callee(call) in WORDED_AT_ONCE and not supplies(call, wanted):
            wrong.append(f"{file}:{call.lineno} needs {sorted(wanted)}")
    assert not wrong


def suits(call, mistake):
    _, message, *hint = texts(mistake)
    if any(keyword.arg == "hint" for keyword in call.keywords):  # it may replace the mistake's own
        return supplies(call, fields(message), fields(*hint) | {"hint"})
    return supplies(call, fields(message, *hint))


def test_a_mistake_is_given_exactly_its_fields():
    constants = defaultdict(dict)  # name -> file -> its Mistake(...)
    for file, node in nodes(ast.Assign):
        if isinstance(node.value, ast.Call) and callee(node.value) == "Mistake":
            constants[ast.unparse(node.targets[0])][file] = node.value
    uses = [(file, call) for file, call in nodes(ast.Call) if callee(call) in constants]
    wrong = []
    for file, call in uses:
        defined = constants[callee(call)]
        candidates = [defined[file]] if file in defined else defined.values()
        if not any(suits(call, mistake) for mistake in candidates):
            wrong.append(f"{file}:{call.lineno} {callee(call)}")
    assert uses and not wrong


def has_prose(node):
    """Whether an expression holds two words in a row, outside any template."""
    if isinstance(node, ast.Call) and callee(node) in WORDED_AT_ONCE + WORDED_LATER:
        return any(has_prose(keyword) for keyword in node.keywords if keyword.arg not in ("message", "hint"))
    if isinstance(node, ast.Constant):
        return isinstance(node.value, str) and bool(re.search(r"[A-Za-z] +[A-Za-z]", node.value))
    return any(has_prose(child) for child in ast.iter_child_nodes(node))


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ('ValueError("too big")', True),
        ('ValueError(f"{name} is too big")', True),
        ('ValueError(name + " is too big")', True),
        ('ValueError(say("a/b", "too big"))', False),
        ('ValueError(say("a/b", "{what} is too big", what="the tile"))', True),
        ('ValueError(Phrase("a/b", "the tile"))', False),
        ("KeyError(name)", False),
    ],
)
def test_prose_is_recognised(source, expected):
    assert has_prose(ast.parse(source)) is expected


@pytest.mark.parametrize("part", sorted({file.partition("/")[0] for file in TREES}))
def test_no_exception_is_worded_outside_a_template(part):
    raw = [
        f"{file}:{node.lineno}"
        for file, node in nodes(ast.Raise)
        if file.partition("/")[0] == part and has_prose(node)
    ]
    assert not raw, " ".join(raw)
