"""A survey, as lines that a person reads."""

from collections.abc import Iterator

import numpy as np

from linewatch.wording import printable, source_name
from linewatch_lab.dataset.faults import listed
from linewatch_lab.dataset.reading import MODEL_LABELLED
from linewatch_lab.dataset.surveying import Survey

_FEW_LABELS = 20
_RARE_SHARE = 0.1
_THIN_PX = 4


def survey_lines(survey: Survey, limit: int | None = 5) -> list[str]:
    """`limit` shortens each list of files."""
    dataset = survey.dataset
    lines = [*_heading(survey), "", *_table(survey), "", *_advice(survey)]
    leaks = [
        f"{source_name(leak.item.path)} ({leak.split}) is like "
        f"{source_name(leak.other.path)} ({leak.other_split})"
        for leak in survey.leaks
    ]
    lists = {
        "Held-back photos with a near-duplicate in another split, which flatters the scores": leaks,
        "Left out": [str(fault) for fault in dataset.faults if not fault.broken],
        "Broken": [str(fault) for fault in dataset.faults if fault.broken],
    }
    if not leaks:
        lines.append("No near-duplicates across splits.")
    for title, things in lists.items():
        if things:
            lines += [f"{title}: {len(things):,}", *listed(things, limit)]
    # Names come from files, and may hold what a terminal would obey.
    return [printable(line) for line in lines]


def _heading(survey: Survey) -> Iterator[str]:
    dataset, sizes = survey.dataset, sorted(survey.photo_sizes_px, key=np.prod)
    span = " to ".join(dict.fromkeys("{} x {}".format(*size) for size in sizes[:1] + sizes[-1:]))
    yield (
        f"{source_name(dataset.name)}: {dataset.format}, "
        f"{'oriented' if dataset.oriented else 'upright'} boxes, "
        f"{survey.photo_sizes_px.total():,} photos of {span or 0} px, "
        f"{survey.distinct_photos:,} of them distinct."
    )
    if survey.split_made:
        yield "It has no split into train and val, so linewatch makes this one."


def _table(survey: Survey) -> Iterator[str]:
    splits = survey.dataset.splits
    counts = [survey.counts(split) for split in splits]
    rows = [
        ["", *splits, "length px", "(5% to 95%)", "width px"],
        ["photos", *(f"{len(part):,}" for part in splits.values())],
        ["background only", *(f"{sum(not i.labels for i in part):,}" for part in splits.values())],
    ]
    for name, sizes in survey.sizes_px.items():
        rows.append([f"class {name}", *(f"{count[name]:,}" for count in counts)])
        if len(sizes):
            low, middle, high = np.percentile(sizes[:, 0], (5, 50, 95))
            rows[-1] += [
                f"{middle:.0f}",
                f"({low:.0f} to {high:.0f})",
                f"{np.median(sizes[:, 1]):.0f}",
            ]
    widths = [max(len(row[n]) for row in rows if n < len(row)) for n in range(len(rows[0]))]
    for first, *rest in rows:
        yield "  ".join(["", first.ljust(widths[0]), *map(str.rjust, rest, widths[1:])])


def _advice(survey: Survey) -> Iterator[str]:
    dataset = survey.dataset
    if dataset.model_labelled:
        yield f"These labels are a model's own. Correct them, and then delete {MODEL_LABELLED}."
    if not {"train", "val"} <= set(dataset.splits):
        return
    train, val = survey.counts("train"), survey.counts("val")
    spellings = [name.casefold() for name in train]
    findings = {
        "No training labels, so never found": [name for name, n in train.items() if not n],
        f"Under {_FEW_LABELS} training labels": [
            c for c, n in train.items() if 0 < n < _FEW_LABELS
        ],
        "Under a tenth as many labels as the commonest class": [
            name
            for name, n in train.items()
            if _FEW_LABELS <= n < _RARE_SHARE * max(train.values())
        ],
        "No validation labels, so not scored": [c for c in train if train[c] and not val[c]],
        f"Mostly under {_THIN_PX} px wide, so a closer camera would help": [
            name
            for name, sizes in survey.sizes_px.items()
            if len(sizes) and np.median(sizes[:, 1]) < _THIN_PX
        ],
        "Separate classes, though spelt alike": [
            c for c in train if spellings.count(c.casefold()) > 1
        ],
    }
    yield from (f"{title}: {', '.join(names)}." for title, names in findings.items() if names)
    upright = [x.is_upright for part in dataset.splits.values() for i in part for x in i.labels]
    if not dataset.oriented and not all(upright):
        yield f"{np.mean(upright):.0%} of the labels are plain boxes, so all are taken as upright."
