"""Between floor outlines and shapely's polygons."""

import numpy as np
import shapely

from dollhouse.scene.arrays import Array, Point, point

_STRAIGHT = 1e-4  # metres by which a corner must stand off the line between its neighbours


def outline_of(region: shapely.Geometry) -> tuple[Point, ...]:
    """The corners of a region's largest part, without any holes: counter-clockwise from the lowest, as a box's run."""
    part = max(shapely.get_parts(region), key=shapely.area)
    corners = shapely.get_coordinates(shapely.orient_polygons(part.simplify(_STRAIGHT)).exterior)[:-1]
    return tuple(map(point, np.roll(corners, -np.lexsort(corners.T)[0], axis=0)))


def outline_without(outline: tuple[Point, ...], rectangles: Array) -> tuple[Point, ...]:
    """Less (N, 4) rectangles, each from its low to its high x and then y."""
    left, right, near, far = rectangles.T
    return outline_of(shapely.Polygon(outline) - shapely.union_all(shapely.box(left, near, right, far)))
