import ast
import graphlib
import sys

import pytest

LAYERS = [
    "messages",
    "system",
    "machine",
    "checks",
    "results",
    "host",
    "asc",
    "cpp",
    "figures",
    "labs",
    "exercises",
    "cli",
]
NUMPY_ALONE = {"messages", "machine", "checks", "results", "asc"}


@pytest.fixture(scope="module")
def modules(checkout):
    """For each module, the dotted names that it imports, wherever in the file that happens."""
    found = {}
    for path in (checkout / "workbench").rglob("*.py"):
        parts = path.relative_to(checkout).with_suffix("").parts
        found[".".join(parts).removesuffix(".__init__")] = list(imports(path, parts[:-1]))
    return found


def imports(path, package):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = package[: len(package) - node.level + 1] if node.level else ()
            yield from (".".join(filter(None, [*base, node.module, alias.name])) for alias in node.names)


def test_imports_point_one_way(modules):
    for module, names in modules.items():
        layer = module.partition(".")[2].partition(".")[0]
        if layer in ("", "__main__", "_early"):
            continue
        for name in names:
            top, *rest = name.split(".")
            if top == "workbench" and rest:
                assert LAYERS.index(rest[0]) <= LAYERS.index(layer), f"{module} imports {name}"
            elif layer in NUMPY_ALONE:
                assert top in {"numpy", "ml_dtypes", "polib", *sys.stdlib_module_names}, (
                    f"{module} imports {name}"
                )


def test_no_imports_form_a_circle(modules):
    """Imports inside a function or under TYPE_CHECKING count too."""
    graph = {
        module: {name if name in modules else name.rpartition(".")[0] for name in names} & modules.keys()
        for module, names in modules.items()
    }
    assert len(list(graphlib.TopologicalSorter(graph).static_order())) == len(modules)


def test_the_core_is_an_afternoons_read(checkout):
    files = [*checkout.glob("workbench/machine/*.py"), *checkout.glob("workbench/asc/*.py")]
    assert sum(len(file.read_text("utf-8").splitlines()) for file in files) <= 3200
