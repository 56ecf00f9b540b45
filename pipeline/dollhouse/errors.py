"""The errors Dollhouse raises on purpose. Each message names the cause and the remedy."""

import errno

from dollhouse.urls import scrubbed

NO_SPACE = {errno.ENOSPC, errno.EDQUOT, errno.EFBIG}


class DollhouseError(Exception):
    """A job could not be finished. The message never holds a URL's secrets."""

    def __init__(self, message: str = "") -> None:
        super().__init__(scrubbed(message))


class UsageError(DollhouseError, ValueError):
    """The arguments cannot work as given."""


class UnreadablePhotoError(DollhouseError):
    """A file or array does not hold a picture that can be decoded."""


class UnusableModelError(DollhouseError):
    """A 3D file cannot be read, or holds nothing that a catalog can use."""


class NoRoomError(DollhouseError):
    """A photo is readable, but no room can be fitted to it."""


class NoGroundError(DollhouseError):
    """An outdoor photo shows no ground to stand a pop-up on."""


class BadPairError(DollhouseError):
    """Two photos and their calibration do not make a stereo pair."""


def missing_extra(feature: str, extra: str) -> DollhouseError:
    """The error for a feature whose optional packages are not installed."""
    return DollhouseError(f'{feature} needs the {extra} extra. In the checkout, run `pip install ".[{extra}]"`.')


def is_storage_error(error: BaseException) -> bool:
    """Whether a disk or an object store failed. fsspec passes on the connection errors of its clients as they are."""
    return isinstance(error, OSError) or type(error).__module__.startswith(("botocore", "aiohttp"))


def storage_failure(error: BaseException) -> DollhouseError:
    """The error for a disk that is full or a store that has dropped out."""
    remedy = "Free space" if getattr(error, "errno", None) in NO_SPACE else "Restore access"
    return DollhouseError(
        f"Reading or writing failed: {error}. {remedy}, and run the command again: finished work is kept."
    )
