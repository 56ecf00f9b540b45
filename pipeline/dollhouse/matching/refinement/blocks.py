"""Pieces among the blocks of a room that is no box."""

from dollhouse.jit import inner_kernel
from dollhouse.render.pixels import Record
from dollhouse.scene.arrays import Vector
from dollhouse.scene.box import ENDLESS

Walls = tuple[float, float, float, float]
"""The coordinates of four walls, in the order of `FACES`."""

_SUNK = 0.3  # metres that a piece's middle may be inside a block and still have it at its back
_HAIR = 1e-3  # metres


@inner_kernel
def walls_around(draft: Record, piece: Record) -> Walls:
    """The nearest wall in each direction from a piece's middle."""
    bounds = draft.stage.bounds
    left, right, near, far = bounds[0], bounds[1], bounds[2], bounds[3]
    for i in range(draft.block_count):
        block = draft.blocks[i]
        if block[2] < piece.y < block[3]:
            if piece.x > max(block[1] - _SUNK, (block[0] + block[1]) / 2):
                left = max(left, block[1])
            elif piece.x < block[0] + _SUNK:
                right = min(right, block[0])
        if block[0] < piece.x < block[1]:
            if piece.y > max(block[3] - _SUNK, (block[2] + block[3]) / 2):
                near = max(near, block[3])
            elif piece.y < block[2] + _SUNK:
                far = min(far, block[2])
    return left, right, near, far


@inner_kernel
def leave_blocks(draft: Record, piece: Record, reach_x: float, reach_y: float) -> bool:
    """Push a piece out of each block by the shortest way; say whether it had to move."""
    moved = False
    for i in range(draft.block_count):
        block = draft.blocks[i]
        leftward, rightward = piece.x + reach_x - block[0], block[1] + reach_x - piece.x
        nearer, further = piece.y + reach_y - block[2], block[3] + reach_y - piece.y
        across, along = min(leftward, rightward), min(nearer, further)
        if min(across, along) > _HAIR:
            moved = True
            if across < along:
                piece.x += -across if leftward < rightward else across
            else:
                piece.y += -along if nearer < further else along
    return moved


@inner_kernel
def first_wall(draft: Record, ray: Vector) -> tuple[float, int]:
    """The depth at which a ray from the camera meets a wall, and the axis that the wall lies across."""
    eye, bounds = draft.stage.eye, draft.stage.bounds
    per_x, per_y = 1 / (ray[0] + 1e-9), 1 / (ray[1] + 1e-9)
    to_x, to_y = (bounds[int(per_x > 0)] - eye[0]) * per_x, (bounds[2 + int(per_y > 0)] - eye[1]) * per_y
    depth, axis = min(to_x, to_y), int(to_y < to_x)
    for i in range(draft.block_count):
        block = draft.blocks[i]
        in_x, out_x = (block[int(per_x < 0)] - eye[0]) * per_x, (block[int(per_x > 0)] - eye[0]) * per_x
        in_y, out_y = (block[2 + int(per_y < 0)] - eye[1]) * per_y, (block[2 + int(per_y > 0)] - eye[1]) * per_y
        if 0 < max(in_x, in_y) < min(out_x, out_y, depth):
            depth, axis = max(in_x, in_y), int(in_y > in_x)
    return depth, axis


@inner_kernel
def leaves_slivers(draft: Record, least: float) -> bool:
    """Whether a face of a block has come within so many metres of the box's wall beside it, or has passed it."""
    found = False
    for i in range(draft.block_count):
        for face in range(4):
            place, low = draft.blocks[i, face], face - face % 2
            is_inside = draft.stage.bounds[low] + least <= place <= draft.stage.bounds[low + 1] - least
            found |= abs(place) < ENDLESS / 10 and not is_inside
    return found
