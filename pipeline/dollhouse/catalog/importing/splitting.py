"""From a mesh file to its pieces and rooms (S 2.4)."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from dollhouse.catalog.importing import clustering, units
from dollhouse.catalog.importing.clustering import Surface, corners_of
from dollhouse.catalog.importing.names import DECOR, SHELL, Meaning, meaning_of, words_of
from dollhouse.catalog.importing.recognition import ALIKE, POSSIBLE, built_in
from dollhouse.catalog.importing.shells import WALLED, Shell, crossed, wall_angle
from dollhouse.errors import UnusableModelError
from dollhouse.io.tables.lengths import METRES
from dollhouse.meshes.parts import Contents, Geometry, Node, Part, Piece, Plan, Spot, bounds_of, rectangle, tallied
from dollhouse.scene.arrays import Array
from dollhouse.scene.camera import turn_about_z

_STOREY, _LOW_CEILING, _USUAL_STOREY = (2.0, 4.5), 2.15, 2.6  # metres
_TALLEST_SCENE, _LONGEST_SCENE = 7.0, 40.0
_SHELL_WORDS = {"floor", "wall"}
_MOST_SURFACES = 50_000
_RESCALES = np.geomspace(0.5, 2.0, 29)
_ODD_STOREY = 1.0  # misfit per squared log ratio of the walls' height to the usual one
_RESCALING_GAIN, _OVERRULING_GAIN = 0.08, 0.2  # in the mean misfit of the pieces


class _Group(NamedTuple):
    name: str
    surfaces: list[Surface]


def interpret(geometry: Geometry, key: str, name: str, meaning: Meaning, given: units.Overrides) -> Contents:
    """One piece, if the name or the shape says so; else a scene's rooms and the pieces in them."""
    if not meaning.allowed:
        inner = {_naming_node(part) for part in geometry.parts}
        meaning = meaning_of(node.name) if len(inner) == 1 and (node := inner.pop()) else meaning
    parts, misfit, notes = units.as_one_piece(geometry, meaning, given)
    size = np.ptp(bounds_of(parts), axis=0)
    named_room = bool(meaning_of(name, "rooms").allowed or SHELL in meaning.allowed)
    named_piece = (DECOR in meaning.allowed and not named_room) or (bool(meaning.categories) and misfit < POSSIBLE)
    walled = any(SHELL in meaning_of(node.name).head for node in map(_naming_node, geometry.parts) if node)
    is_a_shell = {word for part in geometry.parts for node in part.path for word in words_of(node.name)} >= _SHELL_WORDS
    is_doubted = misfit > ALIKE or named_room or walled or any(note.startswith("unit taken as ft") for note in notes)
    surely = is_a_shell and not meaning.categories
    if not named_piece and is_doubted and (scene := _scene(geometry, key, given, surely)):
        return scene
    if size.max() > units.LARGEST_PIECE:
        sides = " x ".join(f"{side:.1f}" for side in size)
        raise UnusableModelError(f"At {sides} m it is too large for a piece, and no furnished room was found in it.")
    inner_names = " ".join(sorted(node.name for node in set(map(_naming_node, geometry.parts)) if node))
    hint = inner_names if meaning.allowed and not meaning_of(name).allowed else ""
    return Contents([Piece(key, name, parts, hint=hint, notes=tuple(notes))])


def _naming_node(part: Part) -> Node | None:
    """The outermost group that is named as a thing. One named as a room or a storey may hold anything."""
    named = [node for node in part.path if meaning_of(node.name).allowed]
    things = [node for node in named if not {"room", "floor", "ground"} & set(node.name.lower().split())]
    return next(iter(things or named[-1:]), None)


def _scene(geometry: Geometry, key: str, given: units.Overrides, surely: bool) -> Contents | None:
    """None if it is no room after all. Its names may say that it `surely` is one."""
    up = given.up or geometry.up or _flattest_axis(geometry.parts)
    parts = [part.moved(units.TO_Z_UP[up]) for part in geometry.parts]
    squaring = turn_about_z(-wall_angle(np.concatenate([crossed(part.corners) for part in parts])[:, :2]))
    parts = [part.moved(squaring) for part in parts]
    shell = Shell.of(np.concatenate([part.corners for part in parts]))
    if not shell.is_roomy:
        return None
    metres = METRES[given.units] if given.units else _scale_by_walls(shell, geometry.metres)
    size = (shell.high - shell.low) * metres
    if size[2] > _TALLEST_SCENE or size.max() > _LONGEST_SCENE:
        sides = " x ".join(f"{side:.0f}" for side in size)
        raise UnusableModelError(f"At {sides} m it is too large for a storey of rooms. Export one storey, or one room.")
    surfaces = [surface for part in parts for surface in clustering.surfaces_of(part, 1e-4 * shell.height)]
    if len(surfaces) > _MOST_SURFACES:
        raise UnusableModelError(f"It has over {_MOST_SURFACES:,} loose surfaces. Join them, or split the file.")
    building, named, unnamed, decor = _sorted(surfaces, shell)

    groups = named + [_Group("", group) for group in clustering.pieces_among(unnamed, metres)]
    basis = "the height of its walls"
    if not given.units and (factor := _scale_by_furniture(groups, metres, shell, metres == geometry.metres)) != 1:
        metres, basis = metres * factor, "the sizes of its furniture"
        groups = named + [_Group("", group) for group in clustering.pieces_among(unnamed, metres)]
    contents = _furnished(groups, building, shell, metres, key)
    contents.notes += [] if given.up or geometry.up else [f"{up.upper()} taken as up, from its proportions"]
    contents.notes += [] if given.units or metres == geometry.metres else [units.scale_note(metres, basis)]
    contents.problems += [f"Decoration, which is not placed: {tallied(node.name for node in decor)}."] * bool(decor)
    if contents.plans and building:
        return contents
    is_room_sized = metres in (1, geometry.metres) and shell.wall_share > WALLED and _STOREY[0] < size.min()
    if building and not groups and (surely or is_room_sized):
        raise UnusableModelError("It is a room with no furniture. Export it furnished, or leave it out.")
    return None


def _flattest_axis(parts: Sequence[Part]) -> str:
    _, y, z = np.ptp(bounds_of(parts), axis=0)
    return "z" if z < y else "y"


def _scale_by_walls(shell: Shell, stated: float | None) -> float:
    """A stated unit other than the metre was chosen by someone; the metre is also what exporters write by default."""
    if shell.wall_share < WALLED:
        longest = (shell.high - shell.low).max()
        return stated or next((scale for scale in (1.0, 0.01) if scale * longest < _LONGEST_SCENE), 0.001)
    if stated and (stated != 1 or _STOREY[0] < shell.height < 4 * _TALLEST_SCENE):
        return stated
    fitting = (scale for scale in METRES.values() if _STOREY[0] < scale * shell.height < _STOREY[1])
    return next(fitting, _USUAL_STOREY / shell.height)


def _sorted(surfaces: list[Surface], shell: Shell) -> tuple[list[Surface], list[_Group], list[Surface], set[Node]]:
    """The building, the named furniture, what is unnamed, and the named decoration."""
    building, named, unnamed, decor = [], dict[Node, list[Surface]](), [], set()
    for surface, built in zip(surfaces, shell.holds(np.array([item.bounds for item in surfaces])), strict=True):
        node = _naming_node(surface.part)
        meaning = meaning_of(node.name) if node else Meaning()
        if node and meaning.categories:
            named.setdefault(node, []).append(surface)
        elif built or (SHELL in meaning.allowed and node is surface.part.path[-1]):
            building.append(surface)
        elif node and DECOR in meaning.allowed:
            decor.add(node)
        else:
            unnamed.append(surface)
    groups = []
    for node, members in named.items():
        if (np.ptp(corners_of(members), axis=(0, 1)) > 0.8 * (shell.high - shell.low))[:2].all():
            unnamed += members  # such as "Bedroom set"
        else:
            groups.append(_Group(node.name, members))
    return building, groups, unnamed, decor


def _scale_by_furniture(groups: list[_Group], metres: float, shell: Shell, is_stated: bool) -> float:
    """The factor at which the pieces on the floor are most like furniture, or 1 if that gains little.

    A unit that the file states yields only if no storey has the walls' height, or else to a far better fit.
    """
    has_walls = shell.wall_share > WALLED
    if is_stated and has_walls and _LOW_CEILING < metres * shell.height < _STOREY[1]:
        return 1.0
    standing = [g for g in groups if corners_of(g.surfaces)[..., 2].min() < shell.low[2] + 0.05 * shell.height]
    if not standing:
        return 1.0
    shapes = [clustering.squared_shape(group.surfaces) for group in standing]
    misfits = [
        built_in().misfits(shape, metres * _RESCALES, meaning_of(group.name).categories).clip(max=POSSIBLE)
        for group, shape in zip(standing, shapes, strict=True)
    ]
    mean = np.average(misfits, axis=0, weights=[shape.size[:2].prod() + 1e-12 for shape in shapes])
    mean += _ODD_STOREY * has_walls * np.log(shell.height * metres * _RESCALES / _USUAL_STOREY) ** 2
    factor, gain = float(_RESCALES[mean.argmin()]), mean[len(mean) // 2] - mean.min()
    if is_stated and not has_walls:
        return factor if gain > _OVERRULING_GAIN and abs(np.log(factor)) > units.PLAINLY_OFF else 1.0
    return factor if gain > _RESCALING_GAIN else 1.0


def _furnished(groups: list[_Group], building: list[Surface], shell: Shell, metres: float, key: str) -> Contents:
    contents = Contents()
    if groups and building:
        middles = np.array([corners_of(group.surfaces).mean(axis=(0, 1)) for group in groups])
        room_of, boxes = shell.rooms(corners_of(building), middles[:, :2])
        for room in np.unique(room_of[room_of >= 0]):
            box = boxes[room] * metres
            plan = Plan(f"room {len(contents.plans) + 1}", rectangle(*box), [])
            for number in np.flatnonzero(room_of == room):
                piece, spot = _lifted(groups[number], f"{key} {number}", metres, shell.low[2], box)
                contents.pieces.append(piece)
                plan.spots.append(spot)
            contents.plans.append(plan)
        if names := tallied(groups[number].name or "a nameless thing" for number in np.flatnonzero(room_of < 0)):
            contents.problems.append(f"Standing in no room: {names}.")
    return contents


def _parts_of(surfaces: list[Surface]) -> Iterator[Part]:
    for part in dict.fromkeys(surface.part for surface in surfaces):
        yield part.only(np.concatenate([surface.faces for surface in surfaces if surface.part is part]))


def _lifted(group: _Group, key: str, metres: float, floor: float, room: Array) -> tuple[Piece, Spot]:
    """A piece in its own frame, with its back to the nearest wall until its shape says otherwise."""
    corners = corners_of(group.surfaces)
    yaws = clustering.own_yaw(corners) + np.arange(4) * np.pi / 2
    points = (corners.reshape(-1, 3) - (0, 0, floor)) * metres

    def gap_behind(yaw: float) -> float:
        """In a corner, a long side counts as nearer."""
        local, back = points @ turn_about_z(yaw), turn_about_z(yaw)[:2, 1]
        axis = int(np.abs(back).argmax())
        gap = np.abs(points[:, axis] - room[int(back[axis] > 0), axis]).min()
        return float(gap + 0.25 * (np.ptp(local[:, 1]) > 1.1 * np.ptp(local[:, 0])))

    turn = turn_about_z(yaw := min(yaws, key=gap_behind))
    parts = [part.moved(turn.T * metres, (0, 0, -floor * metres)) for part in _parts_of(group.surfaces)]
    bounds = bounds_of(parts)
    spot = Spot(key, group.name, turn @ bounds.mean(axis=0), np.ptp(bounds, axis=0), float(yaw))
    return Piece(key, group.name, parts, elevation=float(bounds[0, 2])), spot
