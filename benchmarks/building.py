"""How a catalog's build grows with its products: python benchmarks/building.py 500 5000"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import trimesh
from common import measured, print_table
from dollhouse.catalog.catalog import Catalog
from dollhouse.meshes.parts import FROM_Y_UP


def stock(shop: Path, numbers: range) -> None:
    """Built-in pieces, each a little stretched."""
    assets = Catalog.load().assets
    for number in numbers:
        asset, stretch = assets[number % len(assets)], np.random.default_rng(number).uniform(0.9, 1.1, 3)
        mesh = trimesh.Trimesh(asset.mesh.vertices * stretch @ FROM_Y_UP, asset.mesh.faces)
        mesh.export(shop / f"{asset.category} {number}.glb")


if __name__ == "__main__":
    rows = {}
    for count in map(int, sys.argv[1:]):
        with tempfile.TemporaryDirectory() as shop, tempfile.TemporaryDirectory() as out:
            for name, numbers in ((f"{count:,} products", range(count)), (f"{count:,} + 10", range(count, count + 10))):
                stock(Path(shop), numbers)
                rows[name] = measured("catalog", "build", shop, "--out", out)
            rows[f"The page of {count:,}"] = measured("catalog", "show", out)
    print_table(rows)
