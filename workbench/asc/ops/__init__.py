"""The instructions: vector, copies and cube, with their parameter structs."""
