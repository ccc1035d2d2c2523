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


SPEAKING = ("checks", "cli", "cpp", "exercises", "figures", "host", "labs", "results")
# Their texts are code, or are looked up by their English.
NOT_SPEAKING = (
    "cli/starter/host.py", "cli/starter/kernel.py", "cli/starter/words.py", "exercises/tasks/",
    "cpp/generate.py", "cpp/vendor_names.py", "cpp/survey/", "cli/parsing.py",
)  # fmt: skip
CODE = re.compile(
    r"[;#\\=&*]|::|\w\(|\b(class|const|struct|template|namespace|import|static)\b|wb[-_]|sans-serif"
    r'|^(top|middle|bottom) (left|center|right)$|--[a-z]|^\{\s*"'
)
# Keys, the names of traces that no legend shows, and what a compiler or a file format says.
KEYS = {
    "write it", "mend it", "make it faster", "Open the lab", "Show the answer", "system workspace",
    "data blocks", "bytes at fault", "behind titles", "row wrap", "known when the kernel is compiled",
    "workbench check", "{} core {}", "{} result", "End of search list", "\ngcc version",
}  # fmt: skip


def literals(node):
    """Each string outside templates and docstrings. An f-string is one, with {} for its fields."""
    children = list(ast.iter_child_nodes(node))
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
        return
    if isinstance(node, ast.Call) and callee(node) in WORDED_AT_ONCE + WORDED_LATER:
        children = [child for child in children if getattr(child, "value", None) not in strings_of(node)]
        children = [child for child in children if child not in strings_of(node)]
    elif isinstance(node, ast.JoinedStr):
        yield "".join(part.value if isinstance(part, ast.Constant) else "{}" for part in node.values)
        children = [part for part in children if not isinstance(part, ast.Constant)]
    elif isinstance(node, ast.Constant) and isinstance(node.value, str):
        yield node.value
    for child in children:
        yield from literals(child)


def loose_words(tree):
    """The strings in which a word stands beside another, or beside a field."""
    bare = {text: re.sub(r"<[^>]*>", "", text) for text in literals(tree)}
    beside = re.compile(r"[a-z]{2}:? [a-z{]|\} [a-z]{2}|^ [a-z]{2,} $")
    return {text for text, words in bare.items() if beside.search(words) and not CODE.search(words)}


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ('labels.add(f"<b>{name}</b> · no buffers", "middle right")', {"<b>{}</b> · no buffers"}),
        ('f"{used} of {size}"', {"{} of {}"}),
        ('" and ".join(names)', {" and "}),
        ('say("a/b", "{what} is too big", what="the tile")', {"the tile"}),
        ('f"const uint64_t {name} = 0;"', set()),
    ],
)
def test_loose_words_are_recognised(source, expected):
    assert loose_words(ast.parse(source)) == expected


def test_no_prose_stands_outside_a_template():
    files = [file for file in TREES if file.startswith(SPEAKING) and not file.startswith(NOT_SPEAKING)]
    loose = {(file, text) for file in files for text in loose_words(TREES[file]) - KEYS}
    assert files and not sorted(loose)
