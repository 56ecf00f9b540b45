"""The errors Dollhouse raises on purpose. Each message names the cause and the remedy."""


class DollhouseError(Exception):
    """A job could not be finished."""


class UsageError(DollhouseError, ValueError):
    """The arguments cannot work as given."""


class UnreadablePhotoError(DollhouseError):
    """A file or array does not hold a picture that can be decoded."""


class NoRoomError(DollhouseError):
    """A photo is readable, but no room can be fitted to it."""
