"""A catalog, and its folder on disk. `docs/formats.md` describes the files."""

import hashlib
import json
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa

from dollhouse.catalog.assets import Asset, category_indices, pack_proxies
from dollhouse.catalog.rooms import ROOM_PIECE, VARIANTS, Rooms
from dollhouse.errors import DollhouseError, UsageError
from dollhouse.files import SCRATCH, SHIPPED, Folder
from dollhouse.render.records import Hypotheses, Proxies, Triangles, pack_triangles, starts_of
from dollhouse.scene.arrays import Array
from dollhouse.scene.mesh import Mesh
from dollhouse.store.packing import pack_arrays, pack_table, unpack_arrays, unpack_table

FORMAT_VERSION = 1
BUILT_IN_FOLDER = Folder.at(SHIPPED / "built-in")

_INDEX, _SHAPES, _ROOMS = "catalog.json", "shapes.npz", "rooms.parquet"
_LISTED = ("id", "category", "kind", "source", "mount", "mirror")


@dataclass(frozen=True, eq=False)
class Catalog:
    """Furniture, and rooms furnished with it."""

    assets: list[Asset]
    rooms: Rooms

    @property
    def hypothesis_count(self) -> int:
        return len(self.rooms) * VARIANTS

    @cached_property
    def proxies(self) -> Proxies:
        return pack_proxies(self.assets)

    @cached_property
    def triangles(self) -> Triangles:
        return pack_triangles([asset.mesh for asset in self.assets])

    @cached_property
    def categories(self) -> Array:
        return category_indices(self.assets)

    @cached_property
    def hypotheses(self) -> Hypotheses:
        index = {asset.id: number for number, asset in enumerate(self.assets)}
        return self.rooms.hypotheses(self.proxies.halves, np.array([index[asset.mirror] for asset in self.assets]))

    @cached_property
    def digest(self) -> str:
        """A hash of everything that can change a result."""
        names = [[getattr(asset, key) for key in _LISTED] + [asset.mesh.digest] for asset in self.assets]
        digest = hashlib.sha256(json.dumps([names, self.rooms.types]).encode())
        for array in (*self.proxies, self.rooms.sizes, self.rooms.starts, self.rooms.pieces):
            digest.update(array.tobytes())
        return digest.hexdigest()[:20]

    def save(self, folder: Folder) -> None:
        """Write the catalog; its index goes last, so that a half-written folder is not a catalog."""
        shapes = [
            asset.mesh.arrays() | {"proxy_boxes": asset.proxy_boxes, "proxy_surfaces": asset.proxy_surfaces}
            for asset in self.assets
        ]
        arrays = {name: np.concatenate([shape[name] for shape in shapes]) for name in shapes[0]}
        arrays |= {f"{name}_starts": starts_of([len(shape[name]) for shape in shapes]) for name in shapes[0]}
        folder.write(_SHAPES, pack_arrays(arrays))

        rooms, names = self.rooms, ROOM_PIECE.names or ()
        pieces = pa.StructArray.from_arrays([rooms.pieces[name] for name in names], names)
        columns = {"room_type": rooms.types, "width": rooms.sizes[:, 0], "depth": rooms.sizes[:, 1]}
        table = pa.table(columns | {"pieces": pa.ListArray.from_arrays(rooms.starts, pieces)})
        folder.write(_ROOMS, pack_table(table))

        listed = [{key: getattr(asset, key) for key in _LISTED} for asset in self.assets]
        index = json.dumps({"format_version": FORMAT_VERSION, "assets": listed}).replace(" {", "\n{")
        folder.write(_INDEX, f"{index}\n".encode())
        folder.remove(SCRATCH)

    @classmethod
    def load(cls, folder: Folder = BUILT_IN_FOLDER) -> Self:
        """Read a catalog's folder."""
        if (text := folder.read(_INDEX)) is None:
            raise UsageError(f"{folder} is not a catalog: it has no {_INDEX}. Name a catalog's folder, or none.")
        index = json.loads(text)
        if index["format_version"] > FORMAT_VERSION:
            raise DollhouseError(f"The catalog {folder} was written by a newer Dollhouse. Upgrade to open it.")
        return cls(_read_assets(folder, index["assets"]), _read_rooms(folder))


def _read_assets(folder: Folder, listed: list[dict[str, str]]) -> list[Asset]:
    file = unpack_arrays(folder.require(_SHAPES))
    names = [name for name in file if not name.endswith("_starts")]
    columns = [np.split(file[name], file[f"{name}_starts"][1:-1]) for name in names]
    assets = []
    for entry, *arrays in zip(listed, *columns, strict=True):
        shape = dict(zip(names, arrays, strict=True))
        proxies = {name: shape.pop(name) for name in ("proxy_boxes", "proxy_surfaces")}
        assets.append(Asset(**entry, **proxies, mesh=Mesh(**shape)))
    return assets


def _read_rooms(folder: Folder) -> Rooms:
    table = unpack_table(folder.require(_ROOMS))
    lists = table["pieces"].combine_chunks()
    pieces = np.empty(len(lists.values), ROOM_PIECE)
    for name in ROOM_PIECE.names or ():
        pieces[name] = lists.values.field(name)
    sizes = np.c_[table["width"].to_numpy(), table["depth"].to_numpy()]
    return Rooms(table["room_type"].to_pylist(), sizes, lists.offsets.to_numpy(), pieces)
