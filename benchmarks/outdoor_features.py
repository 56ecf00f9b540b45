"""K's features against the network's, with and without stereo (K figure 4.4).

python benchmarks/outdoor_features.py TRAINING_FOLDER,... TEST_FOLDER...
"""

import sys
from pathlib import Path

from common import print_table
from dollhouse.cues.extraction import CueExtractor
from dollhouse.evaluation.outdoor_measures import accuracies, confusion
from dollhouse.evaluation.streets import read_streets
from dollhouse.outdoor.features import describe, probed
from dollhouse.training import outdoor_training as training

CHOICES = [("appearance",), ("appearance", "stereo"), ("network",), ("network", "stereo"), training.FAMILIES]

if __name__ == "__main__":
    extractor, rows = CueExtractor("cpu"), {}
    streets = [street for folder in sys.argv[1].split(",") for street in read_streets(Path(folder))]
    examples = list(training.varied_examples(streets, extractor))
    described, probe = training.described_unseen(examples), training.fit_probe(examples)
    tests = {
        name: [training.example_of(0, street, extractor) for street in read_streets(Path(name))]
        for name in sys.argv[2:]
    }
    for families in CHOICES:
        trees = training.fit_trees(examples, [training.joined(features, families) for features in described])
        for name, test in tests.items():
            tables = (training.joined(describe(e.view, probed(e.view.tokens, probe)), families) for e in test)
            counts = sum(
                confusion(e.truth, trees.labels(t)[e.view.superpixels.labels])
                for e, t in zip(test, tables, strict=True)
            )
            rows[f"{Path(name).name}: {' + '.join(families)}"] = accuracies(counts)
    print_table(dict(sorted(rows.items())))
