"""What is known about a piece beyond its shape, and where a room came from."""

from dataclasses import dataclass

from dollhouse.io.files import Folder


@dataclass(frozen=True)
class Model:
    """An imported piece in full detail and with its materials: a GLB file, named by its content."""

    folder: Folder
    digest: str
    turns: int = 0
    """Quarter turns, counter-clockwise, after which its front faces -Y."""

    @property
    def file(self) -> str:
        return f"{self.digest}.glb"

    def read(self) -> bytes:
        return self.folder.require(self.file)


@dataclass(frozen=True)
class Product:
    """The words that follow a piece into results and exports."""

    title: str | None = None
    product_id: str | None = None
    credit: str | None = None
    """Its maker and licence."""
    alternatives: tuple[str, ...] = ()
    """The ids of the catalog's pieces of the most similar shape, the nearest first."""


@dataclass(frozen=True)
class Origin:
    """The file or the photo that a catalog room was made from."""

    source: str
    columns: tuple[tuple[str, str], ...] = ()
    """That photo's carried columns, as text."""
    stand_ins: int = 0
    """How many of its pieces are built-in ones, in place of meshes that were missing."""
