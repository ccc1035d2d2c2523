import ast
import sys

ORDER = ["machine", "asc", "waiting", "operators", "planner", "verification", "cpp", "figures", "lab"]
ORDER += ["exercises", "chapters", "check", "cli"]


def imports(package, path):
    """The dotted names that a module imports."""
    here = path.relative_to(package.parent).parts[:-1]
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = [*here[: len(here) - node.level + 1]] if node.level else []
            yield from (
                [*base, *filter(None, (node.module or "").split(".")), alias.name] for alias in node.names
            )


def test_imports_point_one_way(checkout):
    package = checkout / "workbench"
    for path in package.rglob("*.py"):
        layer = path.relative_to(package).parts[0].removesuffix(".py")
        for top, *rest in imports(package, path) if not layer.startswith("__") else ():
            if top == "workbench" and rest:
                assert ORDER.index(rest[0]) <= ORDER.index(layer), f"{path} imports {rest[0]}"
            elif layer in ("machine", "asc"):
                assert top in {"numpy", "ml_dtypes", *sys.stdlib_module_names}, f"{path} imports {top}"
