"""URLs without their secrets.

A URL's public form has no password, signature or token. It is all that Dollhouse shows or stores, and it identifies the
photo, so a renewed signature changes nothing.
"""

import hashlib
import posixpath
import re
from urllib.parse import quote, unquote, urlsplit

_URL = re.compile(r"[a-z][a-z0-9+.-]{1,15}://[^\s\"<>`]+", re.IGNORECASE)
_CLOSING = ".,:;)]}'"  # ends the sentence around a URL
_PARTS = re.compile(r"(?P<host>[^/?#]*)(?P<path>[^?#]*)(?:\?(?P<query>[^#]*))?(?:#(?P<fragment>.*))?", re.DOTALL)
_HOST_AND_PORT = re.compile(r"(\[[^]]*]|[^:]*)(:\d*)?")
_IN_PATH = re.compile(
    r";jsessionid=[^/;]*"
    r"|/s--[\w-]{8,}--(?=/)"  # Cloudinary
    r"|/bot\d+:[\w-]{20,}(?=/)"  # Telegram
    r"|/eyJ[\w-]+\.[\w-]+\.[\w-]+(?=/)"  # a JSON web token
    r"|/[\w-]*(token|signature|hmac|hdnts?l?)=[^/]*(?=/)",
    re.IGNORECASE,
)

# Names of parameters, as `_words` spells them.
_SECRET = re.compile(
    r"x_(amz|goog|oss|obs|cos|tos|bz)_.*|.*(token|signature|secret|password|passwd|credentials?|hmac).*"
    r"|(.*_)?(sig|sign|auth|authorization|jwt|pass|pwd|session|sid|ticket|otp)"
    r"|.*(api|access|auth|app|client|private|subscription|license|session|sess)_?(key|id|key_?id)"
    r"|key_pair_id|policy|hdnts|hdnea|tempauth|rlkey"
)
_EXPIRY = re.compile(r"(.*_)?(exp|expires?|expiry|expiration)(_at|_in)?")
_BESIDE_A_SECRET = re.compile(
    r"s[tevprsi]|spr|srt|sip|sdd|ses|sk(oid|tid|t|e|s|v)"  # Azure
    r"|q_.*|e|t|ts|time|timestamp|nonce|user|username"
)
_MAYBE_SECRET = re.compile(r"key|code|hash|md5|mac|s|h|oh|hm")
_HARMLESS = re.compile(r"(.*_)?(id|uuid|guid|name|file|filename|path|url|src|image|img|photo|ref|slug)|v|utm_.*")
_LONGEST_PLAIN_VALUE = 5  # `h=1080` is a height

_OPAQUE = re.compile(r"(?=.*\d)(?=.*[a-zA-Z])[\w+/=~.-]{20,}")
_PICTURE = re.compile(r"\.(jpe?g|jfif|png|webp|tiff?|hei[cf]|avif|bmp)$", re.IGNORECASE)
_ENDPOINT = re.compile(r"(download|dl|get|fetch|view|show|file|image|img|photo|media)?|.*\.(php|aspx|ashx|cgi|jsp)")
_MASK = re.compile(r"~[0-9a-f]{12}")


def is_web(location: str) -> bool:
    return location[:8].lower().startswith(("http://", "https://"))


def public(location: str) -> str:
    """A URL without its secrets. A local path, or a URL that has none, stays as it is."""
    scheme, separator, rest = location.partition("://")
    if not separator:
        return location
    rest = _without_user(rest)
    if not is_web(location):  # in an object store, ? and # are letters of a name
        return f"{scheme}://{rest}"
    parts = _PARTS.fullmatch(rest)
    assert parts
    path = _IN_PATH.sub("", parts["path"])
    query, fragment = (_public_parameters(parts[name] or "", path) for name in ("query", "fragment"))
    return f"{scheme}://{parts['host']}{path}" + (f"?{query}" if query else "") + (f"#{fragment}" if fragment else "")


def scrubbed(text: str) -> str:
    """Any text, with each URL in it made public."""

    def replacement(found: re.Match[str]) -> str:
        url = found[0].rstrip(_CLOSING)
        return public(url) + found[0][len(url) :]

    if "://" not in text:
        return text
    return public(text) if _is_one_url(text) else _URL.sub(replacement, text)


def anonymous(url: str) -> str:
    """A URL without its user name and password, but with its parameters."""
    scheme, _, rest = url.partition("://")
    return f"{scheme}://{_without_user(rest)}"


def file_name(location: str) -> str:
    """The last part of a path, or of a web address's path."""
    if is_web(location):
        parts = _PARTS.fullmatch(location.partition("://")[2])
        assert parts
        return posixpath.basename(parts["path"])
    return posixpath.basename(location)


def encoded(url: str) -> str:
    """As it is sent. What is already escaped stays as it is, since a signature covers the very letters."""
    parts = urlsplit(url)
    user, at, host = parts.netloc.rpartition("@")
    netloc = quote(user, safe="%:") + at + host.encode("idna").decode()
    path, query = (quote(part, safe="%/:=&?~+!$,;'@()*[]|") for part in (parts.path, parts.query))
    return f"{parts.scheme}://{netloc}{path}" + (f"?{query}" if query else "")


def _is_one_url(text: str) -> bool:
    """Whether a text is a single web address, in whose file name there may be spaces."""
    before, mark, after = text.partition("?")
    return is_web(text) and text.count("://") == 1 and bool(mark) and " " in before and " " not in after


def _without_user(rest: str) -> str:
    """`rest` is what follows the scheme."""
    host = re.split(r"[/?#]", rest, maxsplit=1)[0]
    if "@" in host:
        return rest[host.rindex("@") + 1 :]
    if not _HOST_AND_PORT.fullmatch(host):  # a password with an unescaped /, ? or #
        return rest.partition("@")[2] or rest
    return rest


def _words(name: str) -> str:
    """`X-Amz-Date` and `photoId` become `x_amz_date` and `photo_id`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", unquote(name).removeprefix("amp;"))
    return re.sub(r"[\W_]+", "_", spaced).strip("_").lower()


def _public_parameters(text: str, path: str) -> str:
    """Secrets are dropped. One that may be all that tells two photos apart is replaced by a hash of it instead."""
    parameters = [(_words(part.partition("=")[0]), part) for part in text.split("&") if part]
    secret = {name for name, part in parameters if "=" in part and _SECRET.fullmatch(name)}
    kept = []
    for name, part in parameters:
        value = unquote(part.partition("=")[2])
        if name in secret or _EXPIRY.fullmatch(name) or (secret and _BESIDE_A_SECRET.fullmatch(name)):
            continue
        if "://" in value and public(value) != value:  # an image proxy's address holds another
            kept.append(f"{part.partition('=')[0]}={quote(public(value), safe='')}")
        elif not _may_be_secret(name, value):
            kept.append(part)
        elif not _PICTURE.search(path):
            kept.append(_masked(part))
    if not kept and _ENDPOINT.fullmatch(posixpath.basename(path).lower()) and not re.search(r"\d\d", path):
        kept = [_masked(part) for name, part in parameters if name in secret]
    return text if kept == [part for _, part in parameters] else "&".join(kept)


def _may_be_secret(name: str, value: str) -> bool:
    if _HARMLESS.fullmatch(name) or _PICTURE.search(value):
        return False
    if _MAYBE_SECRET.fullmatch(name) and len(value) > _LONGEST_PLAIN_VALUE:
        return name == "key" or not value.isalpha()
    return bool(_OPAQUE.fullmatch(value))


def _masked(parameter: str) -> str:
    name, _, value = parameter.partition("=")
    digest = hashlib.sha256(value.encode(errors="replace")).hexdigest()[:12]
    return parameter if _MASK.fullmatch(value) else f"{name}=~{digest}"
