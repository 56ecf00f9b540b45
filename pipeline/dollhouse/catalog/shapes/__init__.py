"""Builders of furniture meshes. Each takes a `Joinery`, a width, a depth, a height and its style options."""

from collections.abc import Callable

from dollhouse.catalog.shapes import beds, decor, fixtures, seating, storage, tables

BUILDERS: dict[str, Callable[..., None]] = {
    builder.__name__: builder
    for builder in (
        beds.bed,
        beds.bunk_bed,
        beds.crib,
        seating.sofa,
        seating.chair,
        seating.office_chair,
        seating.stool,
        seating.ottoman,
        tables.table,
        tables.round_table,
        tables.desk,
        storage.case,
        storage.shelves,
        storage.counter,
        fixtures.appliance,
        fixtures.television,
        fixtures.lamp,
        fixtures.toilet,
        fixtures.basin,
        fixtures.bathtub,
        fixtures.inset_sink,
        fixtures.shower,
        fixtures.microwave,
        fixtures.pendant,
        fixtures.sconce,
        decor.plant,
        decor.framed,
        decor.rug,
        decor.curtain,
        decor.fireplace,
    )
}
