"""The host's side: launching kernels, tiling structs, operators, planners and `verify`."""
