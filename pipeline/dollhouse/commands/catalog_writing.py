"""Storing a new catalog together with its ordering."""

from dataclasses import replace
from functools import partial

import numpy as np

from dollhouse.batch.loading import ModelSource
from dollhouse.catalog.catalog import Catalog
from dollhouse.commands.arguments import Progress
from dollhouse.dataflow.pool import Pool
from dollhouse.io.files import SCRATCH, Folder
from dollhouse.synthetic.ordering_views import rendered_gains

_VIEWS, _VIEWS_PER_TASK = 320, 16
_FEW_HYPOTHESES = 2000  # are scored in less time than a cluster takes to start


def write_ordered(catalog: Catalog, folder: Folder, pool: Pool, progress: Progress) -> None:
    """The folder's earlier catalog stays whole until the new one is complete."""
    from dollhouse.dataflow.decomposition import fit_ordering

    staged = folder / SCRATCH / "unordered"
    replace(catalog, assets=[replace(asset, model=None) for asset in catalog.assets]).save(staged)
    views = min(_VIEWS, max(4 * _VIEWS_PER_TASK, catalog.hypothesis_count))
    tasks = [range(first, first + _VIEWS_PER_TASK) for first in range(0, views, _VIEWS_PER_TASK)]
    score, blocks = partial(rendered_gains, ModelSource(staged.location)), []
    few = len(tasks) if catalog.hypothesis_count < _FEW_HYPOTHESES else 0
    for _, block in pool.map(score, tasks, ordered=True, few=few):
        blocks.append(block)
        progress(len(blocks), len(tasks))
    fit_ordering(np.concatenate(blocks), None).save(folder, catalog)
    catalog.save(folder)
    for outdated in ("pruning.svg", "page"):
        folder.remove(outdated)
