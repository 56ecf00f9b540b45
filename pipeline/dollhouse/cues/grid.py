"""The grid of the cues' maps. It spans the photo whatever its shape."""

COLUMNS, ROWS = 64, 48
