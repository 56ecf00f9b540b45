"""The JSON file that WebDataset stores beside each picture."""

import posixpath
from collections.abc import Mapping

from dollhouse.io.tables.columns import with_texts
from dollhouse.io.tables.json_lines import flat_object
from dollhouse.photos.entries import Entry
from dollhouse.photos.lenses import stated_focal_px
from dollhouse.photos.stated_sizes import check_row
from dollhouse.urls import scrubbed

MOST_SIDECAR_BYTES = 4_000_000


def with_sidecar(entry: Entry, inner: str, sidecars: Mapping[str, bytes]) -> Entry:
    """An archive's member `inner`, with the keys of its sidecar as carried columns. `sidecars` are by their stems."""
    folder, name = posixpath.split(inner)
    sample = posixpath.join(folder, name.partition(".")[0])  # WebDataset's key ends at the first dot
    text = sidecars.get(posixpath.splitext(inner)[0]) or sidecars.get(sample)
    if not text:
        return entry
    try:
        row = flat_object(text)
    except ValueError:
        row = {"sidecar": text.decode(errors="replace")}
    row.pop("exif", None)  # img2dataset copies it there, with the place where the photo was taken
    check_row(row, entry.path)
    if "focal_px" in row:
        entry = entry._replace(focal_px=stated_focal_px(row.pop("focal_px"), entry.path), states_focal=True)
    return entry._replace(carried=with_texts(row, scrubbed))
