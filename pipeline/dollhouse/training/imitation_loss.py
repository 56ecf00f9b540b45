"""How far a network's outputs are from a teacher's for the same pictures.

A teacher's doubts tell more than labels do, and it has an answer for every view, so a few thousand photos go further.
"""

from torch import Tensor
from torch.nn import functional

from dollhouse.cues import architecture as net


def imitation_loss(own: net.Outputs, teacher: net.Outputs) -> Tensor:
    return _of_maps(own.maps, teacher.maps) + _of_detections(own.detections, teacher.detections)


def _of_maps(own: Tensor, teacher: Tensor) -> Tensor:
    chances, wanted = (maps[:, net.CLASS_LOGITS].log_softmax(dim=1) for maps in (own, teacher))
    classes = functional.kl_div(chances, wanted, log_target=True, reduction="none").sum(dim=1).mean()
    normal, wanted = (functional.normalize(maps[:, net.NORMAL], dim=1) for maps in (own, teacher))
    off = own[:, net.LOG_DEPTH] - teacher[:, net.LOG_DEPTH]
    depth = off.abs().mean() + 2 * (off - off.mean((1, 2), keepdim=True)).abs().mean()
    return 2 * classes + 0.5 * (normal - wanted).norm(dim=1).mean() + depth


def _of_detections(own: Tensor, teacher: Tensor) -> Tensor:
    logits, wanted = own[:, net.DETECTION_LOGITS], teacher[:, net.DETECTION_LOGITS].sigmoid()
    surprise = functional.binary_cross_entropy_with_logits(logits, wanted, reduction="none")
    surprise = surprise - functional.binary_cross_entropy(wanted, wanted, reduction="none")
    classes = surprise.sum() / wanted.sum().clamp(min=1)
    found, off = wanted.amax(dim=1) ** 2, (own - teacher).abs()
    boxes = 2 * off[:, net.LOG_REACHES].mean(dim=1) + 0.5 * off[:, net.FACING].mean(dim=1)
    return 3 * classes + (found * boxes).sum() / found.sum().clamp(min=1)
