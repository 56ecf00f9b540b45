"""The two simple forms of an imported piece: a mesh of a few hundred faces, and a few boxes."""

from collections.abc import Sequence

import fast_simplification
import numpy as np
import trimesh
from scipy import sparse
from scipy.spatial import KDTree

from dollhouse.catalog.importing.shells import crossed
from dollhouse.catalog.likeness import GRID, Shape
from dollhouse.jit import kernel
from dollhouse.meshes.materials import face_colors
from dollhouse.meshes.parts import Part, bounds_of
from dollhouse.render.cpu import draw_mesh
from dollhouse.scene.arrays import Array
from dollhouse.scene.camera import Camera, rotation_from_angles
from dollhouse.scene.mesh import Mesh
from dollhouse.scene.voxels import enclosed

FACE_BUDGET = 420
"""Of which hidden faces, about a third, are then dropped. Built-in pieces have 280 on average."""

_FINEST, _CELLS = 256, (40, 28, 20, 15, 11, 8, 5, 2)  # cells along a side within which vertices become one
_FAITHFUL = 0.001  # mean squared error of the height maps
_THINNEST = 0.002  # metres
_VIEWS = [(turn * np.pi / 4 + 0.2, pitch) for turn in range(8) for pitch in ((-0.2, -1.1), (-0.6, 0.5))[turn % 2]]
_VIEW_SIDE = 112
_MOST_BOXES = 5
_EMPTY, _LEAST_GAIN = 0.6, 0.04  # what a box pays for an empty voxel; and the share of the solid ones that it must add


def simplified(parts: Sequence[Part]) -> Mesh:
    """With the same bounding box, centred, and every face turned to the side from which it can be seen."""
    bounds = bounds_of(parts)
    vertices, faces = trimesh.util.append_faces([part.vertices for part in parts], [part.faces for part in parts])
    vertices, size = vertices - bounds.mean(axis=0), np.ptp(bounds, axis=0).clip(_THINNEST)
    middles = vertices[faces].mean(axis=1)
    colors = np.concatenate([face_colors(part) for part in parts])
    points, triangles = _reduced(*_welded(vertices, faces, np.maximum(size / _FINEST, 1e-5)), size)
    if not len(triangles := _outward(points.clip(-size / 2, size / 2), triangles, size)):
        points, triangles = (box := trimesh.creation.box(size)).vertices, box.faces
    step = len(middles) // 20_000 + 1
    colors = colors[::step][KDTree(middles[::step]).query(points[triangles].mean(axis=1))[1]]
    used, triangles = np.unique(triangles, return_inverse=True)
    points = np.r_[points[used].clip(-size / 2, size / 2), [-size / 2, size / 2]]  # the last two only hold the box
    surfaces = np.zeros(len(colors), np.uint8)
    return Mesh(points.astype(np.float32), triangles.reshape(-1, 3).astype(np.int32), colors, surfaces)


def _reduced(vertices: Array, faces: Array, size: Array) -> tuple[Array, Array]:
    """Collapsing edges keeps thin parts, but can swallow whole ones; merging by cells is cruder, and never does."""
    if len(faces) <= FACE_BUDGET:
        return vertices, faces
    box = np.array([-size / 2, size / 2])[:, None].repeat(3, axis=1)
    wanted = Shape.of_triangles(np.r_[vertices[faces], box]).heights()

    def error(mesh: tuple[Array, Array]) -> float:
        drawn = Shape.of_triangles(np.r_[mesh[0][mesh[1]].clip(-size / 2, size / 2), box]).heights()
        return float(np.square(drawn - wanted).mean()) if len(mesh[1]) <= 2 * FACE_BUDGET else np.inf

    collapsed = fast_simplification.simplify(vertices, faces, target_count=FACE_BUDGET)
    if error(collapsed) < _FAITHFUL:
        return collapsed
    merged = (_welded(vertices, faces, np.sqrt(size * size.max()) / cells) for cells in _CELLS)
    return min(collapsed, next(mesh for mesh in merged if len(mesh[1]) <= 2 * FACE_BUDGET), key=error)


def _welded(vertices: Array, faces: Array, cell: Array) -> tuple[Array, Array]:
    """One vertex per cell, where it is nearest to the planes of its faces, so that corners stay sharp."""
    _, owner = trimesh.grouping.unique_rows(np.round(vertices / cell).astype(np.int64))
    gather = sparse.csr_array((np.ones(faces.size), (owner[faces.ravel()], np.arange(faces.size))))
    corners, normals = vertices[faces.ravel()], crossed(vertices[faces]).repeat(3, axis=0)
    means = gather @ corners / gather.sum(axis=1).clip(1)[:, None]
    planes = normals[:, :, None] * normals[:, None] / np.linalg.norm(normals, axis=1).clip(1e-20)[:, None, None]
    pulls = gather @ np.einsum("nij,nj->ni", planes, corners - means[owner[faces.ravel()]])
    quadrics = (gather @ planes.reshape(-1, 9)).reshape(-1, 3, 3)
    quadrics += np.eye(3) * (0.003 * np.trace(quadrics, axis1=1, axis2=2)[:, None, None] + 1e-20)
    points = means + np.linalg.solve(quadrics, pulls[..., None])[..., 0].clip(-cell / 2, cell / 2)
    faces = owner[faces]
    faces = faces[(faces != np.roll(faces, 1, axis=1)).all(axis=1)]
    return points, faces[np.sort(trimesh.grouping.unique_rows(np.sort(faces))[0])] if len(faces) else faces


def _outward(vertices: Array, faces: Array, size: Array) -> Array:
    """Files wind their faces any way. Keep each side of a face that shows from some direction."""
    both = np.r_[faces, faces[:, ::-1]].astype(np.int32)
    blank = np.zeros((len(both), 3), np.uint8)
    mesh = Mesh(np.r_[vertices / size, [[-0.5] * 3, [0.5] * 3]].astype(np.float32), both, blank, blank[:, 0])
    seen = np.zeros(len(both), bool)
    for rotation in (rotation_from_angles(*angles) for angles in _VIEWS):
        camera = Camera.centred(_VIEW_SIDE, _VIEW_SIDE, 2.6 * _VIEW_SIDE, rotation, -4 * rotation[2])
        shown = draw_mesh(mesh, camera, _VIEW_SIDE, _VIEW_SIDE)
        seen[shown[shown >= 0]] = True
    return both[seen]


def proxy_boxes(shape: Shape, open_front: bool) -> Array:
    """(K, 2, 3) float32 corners about the piece's middle. With `open_front`, shelves count as filled."""
    solid = enclosed(shape.cells, (0,) if open_front else (0, 1))
    worth, boxes = np.where(solid, 1.0, -_EMPTY), list[Array]()
    while len(boxes) < _MOST_BOXES:
        gain, box = _best_box(worth)
        if boxes and gain < _LEAST_GAIN * solid.sum():
            break
        worth[*map(slice, *box, strict=True)] = -1e-3
        inset = 0.4 * ((box > 0) & (box < GRID) & (np.ptp(box, axis=0) > 1))  # a surface lies anywhere in its voxel
        boxes.append((box + inset * [[1], [-1]]) / GRID - 0.5)
    return (np.array(boxes) * shape.size).astype(np.float32)


@kernel
def _best_box(worth: Array) -> tuple[float, Array]:
    """The box of voxels with the largest sum: every rectangle, and Kadane's scan along Z."""
    best, box = -np.inf, np.zeros((2, 3), np.int64)
    for x0 in range(GRID):
        sheet = np.zeros((GRID, GRID))
        for x1 in range(x0, GRID):
            sheet += worth[x1]
            for y0 in range(GRID):
                column = np.zeros(GRID)
                for y1 in range(y0, GRID):
                    run, z0 = 0.0, 0
                    for z1 in range(GRID):
                        column[z1] += sheet[y1, z1]
                        run, z0 = (run + column[z1], z0) if run > 0 else (column[z1], z1)
                        if run > best:
                            best, box[0, 0], box[0, 1], box[0, 2] = run, x0, y0, z0
                            box[1, 0], box[1, 1], box[1, 2] = x1 + 1, y1 + 1, z1 + 1
    return best, box
