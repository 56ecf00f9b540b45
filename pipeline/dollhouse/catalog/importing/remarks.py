"""A catalog's report: a line for each thing that was left out, and for each guess."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple, Self

from dollhouse.catalog.assets import BUILT_IN
from dollhouse.catalog.catalog import Catalog
from dollhouse.io.files import printable
from dollhouse.meshes.parts import tallied

REPORT = "build-report.txt"
LEFT_OUT, INFERRED = "left out", "inferred"
NO_FURNITURE = "It holds no furniture."


class Remark(NamedTuple):
    kind: str
    text: str

    @classmethod
    def on(cls, kind: str, source: str, sentence: str) -> Self:
        return cls(kind, " ".join(f"{printable(source)}: {sentence}".splitlines()))


def remarks_on(catalog: Catalog) -> Iterator[Remark]:
    """Those that follow from the catalog alone, and so change with a correction."""
    for asset in catalog.assets:
        if asset.notes and asset.source != BUILT_IN:
            yield Remark.on(INFERRED, asset.id, "; ".join(asset.notes))
    rooms = {room.origin.source: room for room in catalog.rooms if room.origin}
    for survey in catalog.surveys:
        assert survey.origin
        source, missing = survey.origin.source, Counter(survey.pieces["asset"].tolist())
        if (room := rooms.get(source)) and room.origin:
            missing -= Counter(room.pieces["asset"].tolist())
            if room.origin.stand_ins:
                yield Remark.on(INFERRED, source, f"built-in pieces stand in for {room.origin.stand_ins}")
        else:
            yield Remark.on(LEFT_OUT, source, NO_FURNITURE)
        assets = [catalog.assets[number] for number in missing.elements()]
        for is_decor, reason in ((True, "Decoration, which is not placed"), (False, "No free place or support for")):
            if names := tallied(asset.id for asset in assets if (asset.mount == "none") == is_decor):
                yield Remark.on(LEFT_OUT, source, f"{reason}: {names}.")


def report_of(remarks: Iterable[Remark]) -> bytes:
    ordered = sorted(set(remarks), key=lambda remark: (remark.kind != LEFT_OUT, remark.text))
    return "".join(f"{kind}: {text}\n" for kind, text in ordered).encode()


def read_report(content: bytes | None) -> list[Remark]:
    return [Remark(*line.partition(": ")[::2]) for line in (content or b"").decode(errors="replace").splitlines()]
