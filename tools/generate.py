"""Write the export lists and the C++ headers that follow from the Python definitions: `make generate`."""

import sys
from pathlib import Path
from types import ModuleType

CHECKOUT = Path(__file__).resolve().parents[1]


def main() -> None:
    sys.path.insert(0, str(CHECKOUT))
    # A stale list may name something that is gone, so the package is imported with empty ones.
    for name in ("workbench.asc.ops.exports", "workbench.asc.adv.exports"):
        sys.modules[name] = ModuleType(name)
        vars(sys.modules[name])["__all__"] = []
    from workbench.cpp.generate import generated_files

    for name, text in generated_files().items():
        path = CHECKOUT / "workbench" / name
        if not path.exists() or path.read_text("utf-8") != text:
            path.write_text(text, "utf-8")
            print(f"wrote workbench/{name}")


if __name__ == "__main__":
    main()
