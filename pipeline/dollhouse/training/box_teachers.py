"""Two published detectors, as teachers for the boxes that no data set labels."""

import re
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from safetensors.torch import load_file

from dollhouse.cues.torch_operations import fastest_precision, normalised
from dollhouse.cues.weights import file_digest
from dollhouse.io.files import replacing
from dollhouse.photos.decoding import open_photo
from dollhouse.scene.arrays import Array, size_of
from dollhouse.scene.detection import CLASSES
from dollhouse.training.guesses import Guesses

_OWL, _OWL_REVISION = "google/owlvit-base-patch32", "cbc355fb364588351c5d51c7f74465e8e7ec6f72"
_OWL_SIDE = 576  # pixels: three quarters of the size that it was trained at, for half the time
_OWL_MEAN, _OWL_SPREAD = (0.481, 0.458, 0.408), (0.269, 0.261, 0.276)
_OWL_SCORES = (0.07, 0.17)
_OWL_BIAS = {"ottoman": 2.0, "crib": 1.6, "tv_stand": 1.5, "bench": 1.4, "dishwasher": 1.3, "wardrobe": 1.3}
_OWL_BIAS |= {"fireplace": 1.2, "curtain": 0.8, "rug": 0.7}
"""By how much its scores for a class run higher than for others that are as often right."""
_PROMPT_TOKENS = 16
_PROMPTS = {name: (name,) for name in CLASSES} | {
    "sofa": ("sofa", "couch"),
    "chair": ("chair", "armchair", "bar stool"),
    "table": ("table", "coffee table", "dining table"),
    "dresser": ("chest of drawers",),
    "shelf": ("bookcase",),
    "cabinet": ("cabinet", "cupboard", "sideboard"),
    "tv_stand": ("tv stand",),
    "tv": ("television",),
    "lamp": ("lamp", "chandelier"),
    "stove": ("stove", "oven", "gas stove"),
    "microwave": ("microwave oven",),
    "vanity": ("bathroom vanity",),
    "shower": ("glass shower enclosure",),
    "plant": ("houseplant",),
    "picture": ("picture frame",),
    "passage": ("doorway",),
}

_DETR, _DETR_REVISION = "facebook/detr-resnet-50", "1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b"
_DETR_SPAN = 600  # pixels: the root of the input's area
_DETR_SCORES = (0.4, 0.85)
_COCO_IDS = {"chair": 62, "sofa": 63, "plant": 64, "bed": 65, "toilet": 70, "tv": 72, "microwave": 78}
_COCO_IDS |= {"stove": 79, "sink": 81, "refrigerator": 82}
DETR_CLASSES = tuple(_COCO_IDS)


class BoxTeachers:
    """Keeps the guesses in a folder, so that each photo is looked at once."""

    def __init__(self, cache: Path, device: torch.device) -> None:
        self._cache, self._device, self._precision = cache, device, fastest_precision(device)

    def broad(self, photo: Path) -> Guesses:
        """OWL-ViT is told every class in words."""
        boxes, scores = self._remembered("owl", photo, self._ask_owl)
        return Guesses(boxes, scores / [_OWL_BIAS.get(kind, 1.0) for kind in CLASSES], _OWL_SCORES)

    def expert(self, photo: Path) -> Guesses:
        """DETR knows only `DETR_CLASSES`, but knows them well."""
        return Guesses(*self._remembered("detr", photo, self._ask_detr), _DETR_SCORES)

    def _remembered(
        self, teacher: str, photo: Path, ask: Callable[[Array], tuple[Array, Array]]
    ) -> tuple[Array, Array]:
        file = self._cache / teacher / f"{file_digest(photo)}.npy"
        if not file.is_file():
            boxes, scores = ask(open_photo(photo).pixels)
            middles, sides = boxes[:, :2], boxes[:, 2:]
            corners = np.c_[middles - sides / 2, middles + sides / 2].clip(0, 1)
            with replacing(file) as temporary:
                np.save(temporary, np.c_[corners, scores].astype(np.float16))
        table = np.load(file).astype(np.float32)
        return table[:, :4], table[:, 4:]

    @cached_property
    def _owl(self) -> Any:
        from transformers import OwlViTForObjectDetection

        return OwlViTForObjectDetection.from_pretrained(_OWL, revision=_OWL_REVISION).to(self._device, self._precision)

    @cached_property
    def _queries(self) -> torch.Tensor:
        from transformers import AutoTokenizer

        texts = [f"a photo of a {words}" for prompts in _PROMPTS.values() for words in prompts]
        tokenizer = AutoTokenizer.from_pretrained(_OWL, revision=_OWL_REVISION)
        tokens = tokenizer(texts, padding="max_length", max_length=_PROMPT_TOKENS, return_tensors="pt")
        words = self._owl.owlvit.text_model(**tokens.to(self._device)).pooler_output
        return torch.nn.functional.normalize(self._owl.owlvit.text_projection(words), dim=-1)

    @torch.inference_mode()
    def _ask_owl(self, pixels: Array) -> tuple[Array, Array]:
        picture = cv2.resize(pixels, (_OWL_SIDE, _OWL_SIDE), interpolation=cv2.INTER_AREA)
        batch = torch.from_numpy((picture / 255 - _OWL_MEAN) / _OWL_SPREAD).permute(2, 0, 1)[None]
        grid = self._owl.image_embedder(batch.to(self._device, self._precision), interpolate_pos_encoding=True)[0]
        patches = grid.flatten(1, 2)
        scores = self._owl.class_predictor(patches, self._queries[None])[0][0].float().sigmoid().cpu().numpy()
        boxes = self._owl.box_predictor(patches, grid, interpolate_pos_encoding=True)[0].float().cpu().numpy()
        firsts = np.cumsum([0, *map(len, _PROMPTS.values())])[:-1]
        return boxes, np.maximum.reduceat(scores, firsts, axis=1)

    @cached_property
    def _detr(self) -> Any:
        """On transformers' own ResNet, since the published one needs timm and torchvision."""
        from huggingface_hub import hf_hub_download
        from transformers import DetrConfig, DetrForObjectDetection

        published = load_file(hf_hub_download(_DETR, "model.safetensors", revision=_DETR_REVISION))
        resnet = {"model_type": "resnet", "out_indices": [4]}
        config = DetrConfig.from_dict({"backbone_config": resnet, "use_timm_backbone": False, "num_labels": 91})
        weights = {_renamed(name): tensor for name, tensor in published.items() if "num_batches" not in name}
        model = DetrForObjectDetection.from_pretrained(None, config=config, state_dict=weights)
        return model.to(self._device)

    @torch.inference_mode()
    def _ask_detr(self, pixels: Array) -> tuple[Array, Array]:
        size = np.multiply(size_of(pixels), _DETR_SPAN / np.sqrt(np.prod(size_of(pixels)))).astype(int)
        picture = torch.from_numpy(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)).to(self._device)
        with torch.autocast(self._device.type, self._precision, enabled=self._precision != torch.float32):
            found = self._detr(pixel_values=normalised(picture[None].permute(0, 3, 1, 2) / 255))
        chances = found.logits[0].float().softmax(dim=1).cpu().numpy()
        scores = np.zeros((len(chances), len(CLASSES)))
        scores[:, [CLASSES.index(name) for name in _COCO_IDS]] = chances[:, list(_COCO_IDS.values())]
        return found.pred_boxes[0].float().cpu().numpy(), scores


def _renamed(name: str) -> str:
    """A weight of timm's ResNet as transformers calls it. Other names stay."""
    front, found, rest = name.partition("conv_encoder.model.")
    if not found:
        return name
    rest = re.sub(r"^(conv|bn)1", r"embedder.embedder.\1", rest)
    rest = re.sub(r"^layer(\d)", lambda match: f"encoder.stages.{int(match[1]) - 1}.layers", rest)
    rest = re.sub(r"(conv|bn)(\d)", lambda match: f"layer.{int(match[2]) - 1}.{match[1]}", rest)
    rest = rest.replace("downsample.0", "shortcut.conv").replace("downsample.1", "shortcut.bn")
    return front + found + rest.replace(".conv.", ".convolution.").replace(".bn.", ".normalization.")
