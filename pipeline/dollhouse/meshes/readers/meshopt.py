"""Decoding glTF buffer views that EXT_meshopt_compression has packed. No maintained Python package does."""

from typing import Any

import numpy as np

from dollhouse.jit import checked_kernel
from dollhouse.scene.arrays import Array

_HEADERS = {"ATTRIBUTES": (0xA0,), "TRIANGLES": (0xE1,), "INDICES": (0xD0, 0xD1)}
_GROUP = 16  # bytes that share a bit width


def decode(packed: bytes, view: dict[str, Any]) -> bytes:
    """The bytes of a buffer view, from the extension's description of it."""
    data, count, stride = np.frombuffer(packed, np.uint8), view["count"], view["byteStride"]
    if data[0] not in _HEADERS[view["mode"]] or count * stride > 64 * len(data) + 8192:
        raise ValueError("a meshopt stream has a wrong header or length")
    if view["mode"] != "ATTRIBUTES":
        indices = (_triangles if view["mode"] == "TRIANGLES" else _sequence)(data, count)
        return indices.astype(f"<u{stride}").tobytes()
    values = _attributes(data, count, stride)
    match view.get("filter"):
        case "OCTAHEDRAL":
            values = _unfolded(values.view(f"<i{stride // 4}"))
        case "EXPONENTIAL":
            words = values.view("<i4")
            values = np.ldexp(words << 8 >> 8, words >> 24).astype("<f4")
    return values.tobytes()


def _unfolded(values: Array) -> Array:
    plane = values[:, :2] / values[:, 2:3]
    height = 1 - np.abs(plane).sum(axis=1, keepdims=True)
    vectors = np.c_[plane + np.copysign(1, plane) * height.clip(max=0), height]
    vectors *= np.iinfo(values.dtype).max / np.linalg.norm(vectors, axis=1, keepdims=True)
    return np.c_[vectors.round(), values[:, 3]].astype(values.dtype)


@checked_kernel
def _signed(code: Any) -> int:
    return (code >> 1) ^ -(code & 1)


@checked_kernel
def _attributes(data: Array, count: int, stride: int) -> Array:
    """Each byte of an element is the previous element's plus a small step; a block stores one byte's steps together."""
    values, last = np.empty((count, stride), np.uint8), data[len(data) - stride :].astype(np.int64)
    block, at = min(8192 // stride & -_GROUP, 256), 1
    for first in range(0, count, block):
        groups = (min(block, count - first) + _GROUP - 1) // _GROUP
        for byte in range(stride):
            widths = at
            at += (groups + 3) // 4
            for group in range(groups):
                bits, codes = (0, 2, 4, 8)[data[widths + group // 4] >> group % 4 * 2 & 3], at
                at += 2 * bits
                for i in range(_GROUP):
                    code = data[codes + i * bits // 8] >> 8 - bits - i * bits % 8 & (1 << bits) - 1 if bits else 0
                    if 0 < bits < 8 and code == (1 << bits) - 1:
                        code, at = np.int64(data[at]), at + 1
                    if first + group * _GROUP + i < count:
                        last[byte] += _signed(np.int64(code))
                        values[first + group * _GROUP + i, byte] = last[byte] & 255
    return values


@checked_kernel
def _varint(data: Array, at: int) -> tuple[int, int]:
    value: Any = 0
    for shift in range(0, 35, 7):
        value, at = value | (np.int64(data[at]) & 127) << shift, at + 1
        if data[at - 1] < 128:
            break
    return value, at


@checked_kernel
def _sequence(data: Array, count: int) -> Array:
    indices, last, at = np.empty(count, np.int64), np.zeros(2, np.int64), 1
    for i in range(count):
        code, at = _varint(data, at)
        last[code & 1] += _signed(code >> 1)
        indices[i] = last[code & 1]
    return indices


@checked_kernel
def _triangles(data: Array, count: int) -> Array:
    """Each triangle names a recent edge and one more vertex, or three vertices: new, recent, or spelled out."""
    triangles = np.empty((count // 3, 3), np.int64)
    edges = np.zeros((16, 2), np.int64)
    recent = np.zeros(16, np.int64)
    codes = np.zeros(3, np.int64)
    at, fresh, last, edge_count, recent_count = 1 + count // 3, 0, 0, 0, 0
    for number in range(count // 3):
        corners = triangles[number]
        high = np.int64(data[1 + number]) >> 4
        low = np.int64(data[1 + number]) & 15
        on_edge = high < 15
        if on_edge:
            corners[:2], codes[2] = edges[edge_count - 1 - high & 15], low
        else:
            others = np.int64(data[at if low > 13 else len(data) - 16 + low])
            at, fresh = at + int(low > 13), 0 if low > 13 and others == 0 else fresh
            codes[0], codes[1], codes[2] = 15 * (low == 15), others >> 4, others & 15
        newest = recent_count - on_edge
        for corner in range(2 * on_edge, 3):
            code = codes[corner]
            if code == 0:
                corners[corner], fresh = fresh, fresh + 1
            elif code == 15:
                step, at = _varint(data, at)
                corners[corner] = last = last + _signed(step)
            elif on_edge and code > 12:
                corners[corner] = last = last + 2 * (code - 13) - 1
            else:
                corners[corner], codes[corner] = recent[newest - code & 15], -1
        for corner in range(2 * on_edge, 3):
            if codes[corner] >= 0:
                recent[recent_count & 15], recent_count = corners[corner], recent_count + 1
        for corner in range(int(on_edge), 3):
            edges[edge_count & 15, 0], edges[edge_count & 15, 1] = corners[(corner + 1) % 3], corners[corner]
            edge_count += 1
    return triangles
