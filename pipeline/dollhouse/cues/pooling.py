"""One opinion from several looks at a photo: at two sizes, each also in a mirror."""

from collections.abc import Sequence

import numpy as np

from dollhouse.cues import architecture as net


def pooled(looks: Sequence[net.Outputs]) -> net.Outputs:
    """Every second look is the mirror image of the one before. Detections are those of the first two."""
    upright = [_unmirrored(look) if number % 2 else look for number, look in enumerate(looks)]
    dense = np.array([look.detections for look in upright[:2]])
    surest = dense[:, net.DETECTION_LOGITS].max(axis=1).argmax(axis=0)  # their peaks differ, so a mean would blunt both
    return looks[0]._replace(
        maps=np.mean([look.maps for look in upright], axis=0),
        summary=np.mean([look.summary for look in upright], axis=0),
        detections=np.take_along_axis(dense, surest[None, None], 0)[0],
    )


def _unmirrored(look: net.Outputs) -> net.Outputs:
    maps, summary, dense = look.maps[..., ::-1].copy(), look.summary.copy(), look.detections[..., ::-1].copy()
    maps[net.NORMAL.start] *= -1
    summary[[net.UP.start, net.OFF_CENTRE.start]] *= -1
    dense[net.FACING.start] *= -1
    left, right = net.LOG_REACHES.start, net.LOG_REACHES.start + 2
    dense[[left, right]] = dense[[right, left]]
    return look._replace(maps=maps, summary=summary, detections=dense)
