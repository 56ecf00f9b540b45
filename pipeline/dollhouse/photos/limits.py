"""How large a photo may be, and how hard a web server is pressed for it."""

from typing import NamedTuple

from dollhouse.errors import UnreadablePhotoError

MOST_BYTES = 600_000_000
MOST_JPEG_PIXELS = 260_000_000  # above the 200 megapixels of phones; a JPEG is decoded at reduced size
MOST_PIXELS = 110_000_000  # other formats are decoded whole, at up to four bytes a pixel


class WebLimits(NamedTuple):
    """For the downloads of one process."""

    connections: int = 6
    """To one host at once: as many as a browser opens."""
    seconds: float = 180.0
    """For one try at one photo."""


USUAL_LIMITS = WebLimits()


def check_size(size_bytes: int) -> None:
    if size_bytes > MOST_BYTES:
        raise UnreadablePhotoError(f"The file is over the limit of {MOST_BYTES // 10**6} MB. Scale it down.")
