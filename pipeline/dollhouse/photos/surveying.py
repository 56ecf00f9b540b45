"""Finding out what listed photos hold now, with as little reading as possible."""

from typing import NamedTuple

from dollhouse.errors import UnreadablePhotoError
from dollhouse.photos.entries import Entry, content_hash
from dollhouse.photos.limits import USUAL_LIMITS, WebLimits
from dollhouse.photos.reading import current_stamp, read_photo


class Sighting(NamedTuple):
    """An entry, and the stamp under which its `content` was last confirmed."""

    entry: Entry
    confirmed: str | None


def survey(batch: list[Sighting], limits: WebLimits = USUAL_LIMITS) -> list[Entry]:
    """The entries with their stamps and hashes; one that cannot be read has neither.

    A photo on the web is never downloaded here. If it has changed, it gets its new stamp and no hash.
    """
    stamps = _web_stamps([entry for entry, confirmed in batch if entry.on_web and confirmed], limits)
    return [
        _downloaded_before(entry, confirmed, stamps.get(entry.location)) if entry.on_web else _stored(entry, confirmed)
        for entry, confirmed in batch
    ]


def _stored(entry: Entry, confirmed: str | None) -> Entry:
    try:
        entry = entry._replace(stamp=entry.stamp or current_stamp(entry))
        if entry.content and entry.stamp == confirmed:
            return entry
        return entry._replace(content=content_hash(read_photo(entry)))
    except UnreadablePhotoError:
        return entry._replace(content=None)


def _downloaded_before(entry: Entry, confirmed: str | None, stamp: str | None) -> Entry:
    return entry._replace(stamp=stamp, content=entry.content if stamp and stamp == confirmed else None)


def _web_stamps(entries: list[Entry], limits: WebLimits) -> dict[str, str]:
    """Of those whose server tells: a link that is signed for downloading is often refused for this."""
    if not entries:
        return {}
    from dollhouse.photos.web import ask_stamp

    asked = {location: ask_stamp(location, limits) for location in {entry.location for entry in entries}}
    return {location: answer.result().stamp for location, answer in asked.items() if not answer.exception()}
