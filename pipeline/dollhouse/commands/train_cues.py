"""Training the cue network."""

from collections.abc import Callable, Sequence
from pathlib import Path

from safetensors.numpy import save

from dollhouse.commands.arguments import Folders, listed
from dollhouse.cues.backbones import BACKBONES, Backbone
from dollhouse.cues.weights import BACKBONE_KEY, CUES_FILE, file_digest, read_network, read_weights, trained_backbone
from dollhouse.errors import UsageError, missing_extra
from dollhouse.evaluation.truth import read_truth
from dollhouse.io.files import short_hash, write_file
from dollhouse.scene.arrays import Array
from dollhouse.training.photo_sets import read_boxed, read_unlabelled

# How often one example is drawn. Measured photos are few, and the only true depth and classes.
_MEASURED, _BOXED, _UNLABELLED, _RENDERED = 2.0, 1.0, 0.9, 0.25


def train_cues(
    truth: str | Path,
    out: str | Path,
    *,
    boxes: Folders = (),
    unlabelled: Folders = (),
    steps: int = 4500,
    batch: int = 8,
    renders: int = 900,
    rank: int = 0,
    backbone: str | None = None,
    start_from: str | Path | None = None,
    teacher: str | Path | None = None,
    teacher_boxes: bool = False,
    imitate: str | Path | None = None,
    catalog: str | Path | None = None,
    detector: bool = True,
    maps: bool = True,
    cache: str | Path | None = None,
    log: Callable[[str], None] = lambda line: None,
) -> dict[str, float]:
    """Train the cue network's heads, and adapters of that rank; return its errors on the held-out scenes.

    The same call again goes on where it stopped. `docs/training.md` describes the other arguments.
    """
    try:
        import torch

        from dollhouse.training.cue_errors import held_out_errors
        from dollhouse.training.cue_training import ExampleSet, Schedule, fit_cues, loaded, stacked
        from dollhouse.training.example_files import ExampleFiles
        from dollhouse.training.learner import Learner
    except ModuleNotFoundError as error:
        raise missing_extra("Training the cue network", "torch") from error
    start, model, cache = _weights_file(start_from), _weights_file(imitate), Path(cache or Path(out) / "cache")
    if not maps and (rank or not start):
        raise UsageError("--no-maps keeps the maps of the --start-from network. Give one, and no --rank.")
    spec, truths = _backbone(backbone, start), read_truth(Path(truth))
    boxed = [photo for folder in listed(boxes) for photo in read_boxed(Path(folder)) if not photo.held_out]
    plain = [photo for folder in listed(unlabelled) for photo in read_unlabelled(Path(folder))]
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    files = ExampleFiles(cache, _weights_file(teacher), Path(catalog) if catalog else None, device, teacher_boxes)

    def prepared[Item](what: str, make: Callable[[Item], Path], items: Sequence[Item]) -> list[Path]:
        if items:
            log(f"preparing {len(items)} {what}")
        return [make(item) for item in items]

    measured = prepared("measured photos", lambda item: files.measured(item, detector), truths)
    held_out = [file for file, item in zip(measured, truths, strict=True) if item.held_out]
    sets = [
        ExampleSet([file for file, item in zip(measured, truths, strict=True) if not item.held_out], _MEASURED),
        ExampleSet(prepared("photos with boxes", files.taught, boxed), _BOXED),
        ExampleSet(prepared("unlabelled photos", files.taught, plain), _UNLABELLED),
        ExampleSet(prepared("rendered rooms", files.rendered, range(renders)), _RENDERED),
    ]
    torch.manual_seed(0)
    learner = Learner(spec, rank, device, _fitting_weights(start, spec))
    if not maps:
        learner.keep_maps()
    imitated = Learner(trained_backbone(model), 0, device, read_network(model)) if model else None
    donor = None
    if start and trained_backbone(start) != spec:
        donor = Learner(trained_backbone(start), 0, device, read_weights(start))
    given = [file_digest(file) for file in (start, model) if file]
    recipe = spec.name, rank, maps, batch, given, [file.name for each in sets for file in each.files]
    schedule = Schedule(steps, batch, cache / f"{short_hash(repr(recipe).encode())}.checkpoint")
    fit_cues(learner, sets, schedule, log, imitated, donor)
    write_file(Path(out) / CUES_FILE, save(learner.arrays(), {BACKBONE_KEY: spec.name}))
    return held_out_errors(learner, stacked([loaded(file, device) for file in held_out])) if held_out else {}


def _weights_file(given: str | Path | None) -> Path | None:
    """From a file of weights, or the folder that holds it."""
    if given is None:
        return None
    path = Path(given) / CUES_FILE if Path(given).is_dir() else Path(given)
    if not path.is_file():
        raise UsageError(f"There is no {path}. Give a file that `dollhouse train cues` wrote, or its folder.")
    return path


def _backbone(name: str | None, start: Path | None) -> Backbone:
    if name is None:
        return trained_backbone(start)
    if name not in BACKBONES:
        raise UsageError(f"{name} is not a backbone that Dollhouse knows. Choose one of: {', '.join(BACKBONES)}.")
    return BACKBONES[name]


def _fitting_weights(start: Path | None, spec: Backbone) -> dict[str, Array]:
    """From another backbone, only the layers that do not read its tokens are of use."""
    weights = read_weights(start) if start else {}
    if trained_backbone(start) == spec:
        return weights
    tied = ("encoder.", "head.reduce.", "head.context.", "detect.reduce.")
    return {name: array for name, array in weights.items() if not name.startswith(tied)}
