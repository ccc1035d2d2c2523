"""The rules that need more than one call to see. Those that one call can see sit beside that call, in `asc`."""
