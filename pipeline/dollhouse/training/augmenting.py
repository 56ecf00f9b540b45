"""Retaking examples with another camera from the same spot, which a homography does exactly."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from dollhouse.cues.grid import COLUMNS, ROWS
from dollhouse.evaluation.truth import UNLABELLED
from dollhouse.training import boxes

_STRAIGHTENED = 0.25  # share of views levelled and shifted, as estate agents edit them
_UNFILLED = 0.2  # share of views that may reach past the source, which leaves a border
_LEAST_LEFT, _LARGE_ENOUGH = 0.3, 0.03  # a piece that is cut off must be found if its box keeps either share


class Batch(NamedTuple):
    """Pictures in 0..1 and their truth on the cue grid, as `architecture` defines it. Unknown numbers are NaN."""

    pictures: Tensor
    surfaces: Tensor  # at twice the grid's size
    normals: Tensor
    log_depth: Tensor
    elevation: Tensor
    up: Tensor
    log_focal: Tensor
    off_centre: Tensor
    room_type: Tensor
    labels: Tensor
    judged: Tensor


def retake(examples: dict[str, Tensor], size: tuple[int, int], augment: bool = True) -> Batch:
    """Views of `size` pixels from stacked `Example` fields, with random turn, zoom, mirroring and colour."""
    up, source = examples["up"], examples["intrinsics"]
    half = up.new_tensor(size) / (size[0] * size[1]) ** 0.5 / 2  # of the new picture, in spans
    turn, focal, shift = _new_cameras(source, up, half, examples["usable"], float(augment))

    def rays(columns: int, rows: int) -> Tensor:
        """(batch, rows, columns, 3) directions in the source camera's frame, at a depth of one in the new one."""
        identity = torch.eye(2, 3, device=up.device)[None]
        plane = functional.affine_grid(identity, [1, 1, rows, columns], align_corners=False) * half
        ahead = functional.pad((plane - shift[:, None, None]) / focal[:, None, None, None], (0, 1), value=1.0)
        return ahead @ turn[:, None]

    def sample(maps: Tensor, directions: Tensor, mode: str, outside: Tensor | float, finer: int = 1) -> Tensor:
        """Each cell is the mean of `finer` by `finer` samples."""
        at = _project(source[:, None], directions)
        inside = (at.abs().amax(dim=-1) < examples["usable"][:, None, None])[:, None]
        at = functional.interpolate(at.permute(0, 3, 1, 2), scale_factor=finer, mode="bilinear").permute(0, 2, 3, 1)
        values = functional.grid_sample(maps.float(), at, mode, "border", False)
        return torch.where(inside, functional.avg_pool2d(values, finer), outside)

    border = torch.rand(len(up), 1, 1, 1, device=up.device).round() * 255
    pictures = sample(examples["picture"], rays(*size), "bilinear", border, finer=2)
    directions = rays(COLUMNS, ROWS)
    geometry = sample(examples["geometry"], directions, "nearest", torch.nan)
    depth = geometry[:, 0] / directions[..., 2]
    return Batch(
        _recoloured(pictures / 255) if augment else pictures / 255,
        sample(examples["surfaces"], rays(2 * COLUMNS, 2 * ROWS), "nearest", UNLABELLED)[:, 0].long(),
        torch.einsum("bij,bjrc->birc", turn, geometry[:, 1:]),
        (depth / focal[:, None, None]).log(),
        depth * (directions * up[:, None, None]).sum(-1) + examples["camera_height"][:, None, None],
        torch.einsum("bij,bj->bi", turn, up),
        focal.log(),
        shift,
        examples["room_type"],
        _moved_labels(
            examples["labels"], torch.linalg.inv(source).transpose(1, 2) @ turn.transpose(1, 2), focal, shift, half
        ),
        examples["judged"],
    )


def _moved_labels(labels: Tensor, to_rays: Tensor, focal: Tensor, shift: Tensor, half: Tensor) -> Tensor:
    """The labels in the new pictures. `to_rays` takes rows of source coordinates to the new camera's frame."""
    labels = labels[:, : max(int((labels[..., boxes.BOX].sum(dim=2) > 0).sum(dim=1).max()), 1)].clone()
    left, top, right, bottom = (2 * labels[..., boxes.BOX] - 1).unbind(dim=2)
    across, down = (left + right) / 2, (top + bottom) / 2
    # The middles of the sides stay nearer to a piece's outline than the corners, when its box is turned.
    xs, ys = torch.stack([left, right, across, across], dim=2), torch.stack([down, down, top, bottom], dim=2)
    rays = torch.stack([xs, ys, torch.ones_like(xs)], dim=3) @ to_rays[:, None]
    plane = rays[..., :2] / rays[..., 2:].clamp(min=1e-2) * focal[:, None, None, None] + shift[:, None, None]
    shares = (plane / half + 1) / 2
    whole = torch.cat([shares.amin(dim=2), shares.amax(dim=2)], dim=2)
    cut = whole.clamp(0, 1)
    area, area_left = ((box[..., 2:] - box[..., :2]).prod(dim=2) for box in (whole, cut))
    labels[..., boxes.BOX] = cut
    labels[..., boxes.SURE] *= area_left > (_LEAST_LEFT * area).clamp(max=_LARGE_ENOUGH)
    labels[..., boxes.FACING.start] *= torch.linalg.det(to_rays).sign()[:, None]
    return labels


def _project(intrinsics: Tensor, directions: Tensor) -> Tensor:
    scaled = directions @ intrinsics.transpose(-1, -2)
    return scaled[..., :2] / scaled[..., 2:].clamp(min=1e-3)


def _new_cameras(source: Tensor, up: Tensor, half: Tensor, usable: Tensor, strength: float) -> tuple[Tensor, ...]:
    """Per example: the (3, 3) turn from the source camera's frame, and the focal length and shift in spans."""
    count = len(up)

    def uniform(*shape: int) -> Tensor:
        return torch.rand(count, *shape, device=up.device)

    zoom = 1 + strength * 0.7 * uniform() ** 2
    aim = functional.pad((uniform(2) * 2 - 1) * (1 - 1 / zoom[:, None]) * 0.8, (0, 1), value=1.0)
    aim = functional.normalize(torch.linalg.inv_ex(source)[0] @ aim[..., None], dim=1)[..., 0]
    straightened = (uniform(1) < _STRAIGHTENED * strength) & ((aim * up).sum(1, keepdim=True).abs() < 0.3)
    ahead = functional.normalize(aim - straightened * up * (aim * up).sum(1, keepdim=True), dim=1)
    tilt = functional.pad(torch.randn(count, 1, device=up.device) * 0.04 * strength, (0, 2)) + up.new_tensor([0, 1, 0])
    right = functional.normalize(torch.linalg.cross(torch.where(straightened, -up, tilt), ahead), dim=1)
    mirror = torch.where(uniform(1) < 0.5 * strength, -1, 1)
    turn = torch.stack([right * mirror, torch.linalg.cross(ahead, right), ahead], dim=1)
    aimed = (turn @ aim[..., None])[..., 0]
    centre = aimed[:, :2] / aimed[:, 2:]

    # The shortest of a ladder of focal lengths at which all four corners lie inside the source.
    ladder = 0.3 * 1.03 ** torch.arange(80, device=up.device)
    corners = half * up.new_tensor([[-1, -1], [-1, 1], [1, -1], [1, 1]])
    directions = functional.pad(corners / ladder[:, None, None] + centre[:, None, None], (0, 1), value=1.0)
    fits = (_project(source[:, None], directions @ turn[:, None]).abs() < usable[:, None, None, None]).all(-1).all(-1)
    focal = ladder[(~fits).sum(1).clamp(max=len(ladder) - 1)]
    focal = focal * torch.where(uniform() < _UNFILLED * strength, 1 - 0.45 * uniform(), 1)
    return turn, focal, -centre * focal[:, None]


def _recoloured(pictures: Tensor) -> Tensor:
    """Random exposure, white balance, saturation and noise, and now and then a translucent banner."""

    def spread(amount: float, channels: int = 1) -> Tensor:
        return (torch.randn(len(pictures), channels, 1, 1, device=pictures.device) * amount).exp()

    grey = pictures.mean(1, keepdim=True)
    pictures = (grey + (pictures - grey) * spread(0.35)).clamp(1e-4) ** (0.85 * spread(0.25))
    pictures = pictures * spread(0.15) * spread(0.06, 3) + torch.randn_like(pictures) * 0.005 * spread(0.8)
    rows, columns = pictures.shape[2:]
    middle, opacity = torch.rand(2, 2, len(pictures), 1, 1, 1, device=pictures.device)
    y, x = (torch.linspace(0, 1, count, device=pictures.device) for count in (rows, columns))
    banner = ((y[:, None] - middle[0]).abs() < 0.04 * spread(0.3)) & ((x - middle[1]).abs() < 0.15 * spread(0.7))
    return torch.lerp(pictures, opacity[0].round(), banner * (opacity[1] * 5 - 4).clamp(min=0)).clamp(0, 1)
