"""The project that `workbench new` writes: `prototype` reads what is wanted, `host` and `kernel` fill the templates."""
