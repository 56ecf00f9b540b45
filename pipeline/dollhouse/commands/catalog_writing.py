"""Storing a new catalog together with its ordering, its report and its page."""

import posixpath
from collections.abc import Iterable
from dataclasses import replace
from functools import partial

import numpy as np

from dollhouse.batch.loading import ModelSource
from dollhouse.catalog.catalog import Catalog
from dollhouse.catalog.importing.remarks import REPORT, Remark, read_report, remarks_on, report_of
from dollhouse.commands.arguments import Progress
from dollhouse.dataflow.pool import Pool
from dollhouse.io.files import SCRATCH, Folder
from dollhouse.synthetic.ordering_views import rendered_gains

PAGE = "page"

_VIEWS, _VIEWS_PER_TASK = 320, 16
_FEW_HYPOTHESES = 2000  # are scored in less time than a cluster takes to start


def write_ordered(
    catalog: Catalog, folder: Folder, pool: Pool, progress: Progress, remarks: Iterable[Remark] | None = None
) -> None:
    """The folder's earlier catalog stays whole until the new one is complete. `remarks` are on its source files."""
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
    folder.remove("pruning.svg")
    if remarks is not None:
        folder.write(REPORT, report_of([*remarks, *remarks_on(catalog)]))
    if (folder / PAGE).exists():
        write_page(catalog, folder, folder)


def write_page(catalog: Catalog, folder: Folder, home: Folder) -> str:
    """Of the catalog in `folder`, into `home`; where it is. Pictures that are there already are not drawn again."""
    from dollhouse.reporting.catalog_page import catalog_page

    page, remarks = home / PAGE, read_report(folder.read(REPORT))
    present = set(page.names())
    files = catalog_page(catalog, posixpath.basename(folder.location), remarks)
    for name, content in files.items():
        if name not in present or name == "index.html":
            page.write(name, content())
    for unused in {SCRATCH, *present} - files.keys():
        page.remove(unused)
    return f"{page}/index.html"
