"""Value types shared by every stage.

World frame: metres, right-handed, Z up, floor at z = 0, axes along the walls.
Camera frame: x right, y down, z forward. Pixels: (0, 0) is the top-left corner of the first pixel.
"""
