"""The detection head's loss, with task-aligned assignment: a piece is taught to the cells that find it best."""

import torch
from torch import Tensor
from torch.nn import functional

from dollhouse.cues import architecture as net
from dollhouse.training import boxes as columns

_CELLS_PER_PIECE = 9
_SCORE_POWER, _OVERLAP_POWER = 0.5, 3.0  # in the measure of how well a cell finds a piece
_CLASS_WEIGHT, _OVERLAP_WEIGHT, _REACH_WEIGHT, _FACING_WEIGHT = 2.0, 2.5, 2.0, 0.7
_SLACK = 0.03  # share of a side: keeps the relative error of a very short reach from counting for much
_NEAR_DOUBTFUL = 0.3  # overlap with a doubtful box from which a detection of its class goes unpunished


def detection_loss(dense: Tensor, labels: Tensor, judged: Tensor) -> Tensor:
    """For (batch, channels, rows, columns) outputs, (batch, boxes, 8) labels and (batch, classes) `judged`."""
    cells, middles = dense.flatten(2).transpose(1, 2), _middles(dense)
    logits = cells[..., net.DETECTION_LOGITS]
    reaches = net.TYPICAL_REACH * cells[..., net.LOG_REACHES].clamp(max=net.LARGEST_LOG_REACH).exp()
    found = torch.cat([middles - reaches[..., :2], middles + reaches[..., 2:]], dim=-1)

    with torch.no_grad():
        kinds = functional.one_hot(labels[..., columns.KIND].long(), logits.shape[-1]).float()
        overlap = _overlaps(labels[:, :, None, columns.BOX], found[:, None])[0]
        scores = kinds @ logits.sigmoid().transpose(1, 2)
        owners, shares, best_overlaps = _assigned(
            labels, overlap, scores, middles, 0.5 / dense.new_tensor(dense.shape[:1:-1])
        )
        quality = shares * best_overlaps
        own = labels.gather(1, owners[..., None].expand(-1, -1, labels.shape[2]))
        wanted = kinds.gather(1, owners[..., None].expand_as(logits)) * quality[..., None]
        doubtful = (overlap > _NEAR_DOUBTFUL) * (1 - labels[..., columns.SURE, None])
        counted = (judged[:, None] & (doubtful.transpose(1, 2) @ kinds == 0)) | (wanted > 0)

    # Quality focal loss: the score learns the overlap that its box will have.
    surprise = functional.binary_cross_entropy_with_logits(logits, wanted, reduction="none")
    classes = (surprise * (logits.sigmoid() - wanted).abs() * counted).sum()
    true_reaches = torch.cat(
        [middles - own[..., columns.BOX][..., :2], own[..., columns.BOX][..., 2:] - middles], dim=-1
    )
    reach_error = ((reaches + _SLACK) / (true_reaches.clamp(min=0) + _SLACK)).log().abs().mean(dim=-1)
    box_error = _OVERLAP_WEIGHT * (1 - _overlaps(own[..., columns.BOX], found)[1]) + _REACH_WEIGHT * reach_error
    boxes = (shares * box_error).sum() / shares.sum().clamp(min=1)
    facing_known = own[..., columns.FACING].abs().sum(dim=-1) > 0
    facing_error = (cells[..., net.FACING] - own[..., columns.FACING]).square().sum(dim=-1)
    facing = (quality * facing_known * facing_error).sum() / (quality * facing_known).sum().clamp(min=20)
    return _CLASS_WEIGHT * classes / quality.sum().clamp(min=1) + boxes + _FACING_WEIGHT * facing


def _middles(dense: Tensor) -> Tensor:
    """(cells, 2) as shares of the sides."""
    down, across = ((torch.arange(count, device=dense.device) + 0.5) / count for count in dense.shape[2:])
    return torch.stack(torch.meshgrid(across, down, indexing="xy"), dim=-1).flatten(0, 1)


def _overlaps(a: Tensor, b: Tensor) -> tuple[Tensor, Tensor]:
    """Intersection over union, and its generalised form, which keeps falling as two boxes part."""

    def area(low: Tensor, high: Tensor) -> Tensor:
        sides = (high - low).clamp(min=0)
        return sides[..., 0] * sides[..., 1]

    shared = area(a[..., :2].maximum(b[..., :2]), a[..., 2:].minimum(b[..., 2:]))
    hull = area(a[..., :2].minimum(b[..., :2]), a[..., 2:].maximum(b[..., 2:])) + 1e-9
    union = area(a[..., :2], a[..., 2:]) + area(b[..., :2], b[..., 2:]) - shared + 1e-9
    return shared / union, shared / union - (hull - union) / hull


def _assigned(
    labels: Tensor, overlap: Tensor, scores: Tensor, middles: Tensor, half_cell: Tensor
) -> tuple[Tensor, Tensor, Tensor]:
    """Per cell: the label that it is to find; how well it does, as a share of that label's best cell, or 0 if it is to
    find nothing; and the best overlap that any of that label's cells has.
    """
    boxes = labels[:, :, None, columns.BOX]
    half_sides = ((boxes[..., 2:] - boxes[..., :2]) / 2).maximum(half_cell)  # the thinnest piece still gets a cell
    within = ((middles - (boxes[..., :2] + boxes[..., 2:]) / 2).abs() <= half_sides).all(dim=-1)
    fit = (scores**_SCORE_POWER * overlap**_OVERLAP_POWER + 1e-20) * within * labels[..., columns.SURE, None]
    chosen = (fit >= fit.topk(_CELLS_PER_PIECE).values[..., -1:]) & (fit > 0)
    owners = ((overlap + 1e-6) * chosen).argmax(dim=1)
    chosen &= functional.one_hot(owners, labels.shape[1]).transpose(1, 2).bool()
    fit = fit * chosen
    shares = (fit / fit.amax(dim=2, keepdim=True).clamp(min=1e-30)).amax(dim=1)
    return owners, shares, (overlap * chosen).amax(dim=2).gather(1, owners)
