"""A room that is no box."""

import numpy as np
import shapely
import trimesh
from dollhouse.scene.camera import Camera, rotation_from_angles
from dollhouse.scene.layout import Layout, Opening

DOOR = Opening("door", (5.1, 3), (4.2, 3), 0, 2)
L_SHAPED = Layout(((0, 0), (6, 0), (6, 3), (3.5, 3), (3.5, 5), (0, 5)), 2.5, (DOOR,))
"""6 x 5 m, less 2.5 x 2 m at the far right. The door is in the wall that the missing corner turns to the camera."""
L_CAMERA = Camera.centred(640, 480, 300, rotation_from_angles(0.55, -0.15), (0.6, 0.4, 1.5))


def prism(layout):
    """A closed room as trimesh builds it, looking outward."""
    corners = list(layout.outline)
    pieces = shapely.constrained_delaunay_triangles(shapely.Polygon(corners)).geoms
    triangles = [[corners.index(point) for point in shapely.orient_polygons(p).exterior.coords[:3]] for p in pieces]
    return trimesh.creation.extrude_triangulation(np.array(corners, float), triangles, layout.height)
