"""What the emulator needs of the Python beneath it, and what happens where that Python lacks it, as in a browser."""
