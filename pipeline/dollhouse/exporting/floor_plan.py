"""A floor plan as SVG, in centimetres. What the photos show is solid; what is inferred is dashed."""

from functools import partial
from typing import Any

import numpy as np

from dollhouse.analysis.measurements import Measurements
from dollhouse.exporting.joinery import leaf_spans
from dollhouse.exporting.masonry import THICKNESS, footprints
from dollhouse.exporting.symbols import marks, shapes
from dollhouse.exporting.units import FOOT, Units, area_in, length_in, with_interval
from dollhouse.io.templates import fill
from dollhouse.scene.arrays import Array
from dollhouse.scene.camera import Camera
from dollhouse.scene.categories import FLAT
from dollhouse.scene.furnished import Placement, Scene
from dollhouse.scene.layout import Layout, Opening

_PAGE = 30  # heights of its text that the page is wide, so that a phone can read it
_MARGINS = 5  # of those
_TALLEST = 1.3  # times its width that the drawing may be high
_FAR = 40  # metres: beyond any wall
_OVERHEAD = 1.2  # metres above the floor from which a piece is drawn through
_LETTER = 0.42  # of the text's height: the width of a label's letter


def floor_plan(scene: Scene, units: Units = "metric") -> str:
    """Seen from above, with +Y up the page. A scene without observations counts as wholly known."""
    layout = scene.layout

    def on_page(points: Any) -> Any:
        return np.round(100 * (np.asarray(points)[..., :2] - (layout.min[0], layout.max[1])) * (1, -1), 1).tolist()

    width, depth = on_page((layout.max[0], layout.min[1]))
    font = round(max(width, depth / _TALLEST) / (_PAGE - _MARGINS), 1)
    pieces = sorted(scene.objects, key=lambda item: item.center[2] + item.size[2] / 2)
    return fill(
        "dollhouse.exporting",
        "floor_plan.svg",
        width=width,
        depth=depth,
        font=font,
        page=_PAGE * font,
        thickness=100 * THICKNESS,
        outline=on_page(layout.outline),
        walls=[
            (on_page(corners), wall.name in scene.seen or not scene.observations)
            for wall in layout.walls
            for corners in footprints(layout, wall)
        ],
        openings=[{"at": on_page(layout.wall_of(it).start)} | _opening(layout, it, units) for it in layout.openings],
        pieces=[{"at": on_page(item.center)} | _piece(item, pieces, font, units) for item in pieces],
        views=[on_page(_wedge(view.camera)) for view in scene.observations],
        sizes=_sizes(scene, units),
        ends=[[f"{axis}_{end}" in scene.seen or not scene.observations for end in ("min", "max")] for axis in "xy"],
        scale=scene.scale_interval,
        bar=_scale_bar(_PAGE * font / 400, units),
    )


def _sizes(scene: Scene, units: Units) -> list[str]:
    """The words for the width, the length and the area."""
    if scene.observations:
        width, length, _, area, _ = np.array(Measurements.of_scene(scene))[..., 0]
    else:
        width, length, area = np.outer(
            [*np.subtract(scene.layout.max, scene.layout.min)[:2], scene.layout.area], [1] * 3
        )
    sides = [with_interval(partial(length_in, units), *side) for side in (width, length)]
    return [*sides, with_interval(partial(area_in, units), *area)]


def _scale_bar(most_metres: float, units: Units) -> tuple[float, str]:
    """Its centimetres and its words."""
    unit, name = (1.0, "m") if units == "metric" else (FOOT, "ft")
    count = max((count for count in (0.5, 1, 2, 5, 10, 20) if count * unit <= most_metres), default=0.2)
    return 100 * count * unit, f"{count:g} {name}"


def _piece(item: Placement, others: list[Placement], font: float, units: Units) -> dict[str, Any]:
    label, underside = item.category.replace("_", " "), item.center[2] - item.size[2] / 2
    is_clear = item.category not in FLAT and underside < 0.1 and not any(other.stands_on(item) for other in others)
    fits = [200 * reach > _LETTER * font * len(label) for reach in item.reach[:2]]
    return {
        "turn": round(-np.degrees(item.yaw), 1),
        "shapes": shapes(item),
        "marks": marks(item),
        "style": "inferred" if not item.visible else "faint" if item.category in FLAT or underside > _OVERHEAD else "",
        "title": f"{item.name}: {' x '.join(length_in(units, side) for side in item.size)}",
        "label": label if is_clear and any(fits) and not marks(item) else "",
        "is_upright": not fits[0],
    }


def _opening(layout: Layout, opening: Opening, units: Units) -> dict[str, Any]:
    """In centimetres along its wall, which is turned by `turn` degrees. A door's hinges are a guess."""
    wall = layout.wall_of(opening)
    span = wall.span(opening)
    sides = " x ".join(length_in(units, side) for side in (span[1] - span[0], opening.top - opening.bottom))
    return {
        "kind": opening.kind,
        "turn": round(-np.degrees(np.arctan2(*wall.direction[::-1])), 1),
        "span": np.multiply(span, 100).round(1).tolist(),
        "leaves": np.multiply(leaf_spans(span), 100).round(1).tolist() if opening.kind == "door" else [],
        "title": f"{opening.kind}: {sides}, score {opening.score:.2f}",
    }


def _wedge(camera: Camera) -> Array:
    """The camera, and a point far out along each side of its view."""
    sides = np.linalg.inv(camera.projection(1, 1)) @ [[0, 0, 1], [0, 0.5, 0.5], [0, 1, 1]]
    return camera.position + _FAR * sides.T
