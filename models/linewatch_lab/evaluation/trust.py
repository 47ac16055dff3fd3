"""From the figures to an answer: can this station be trusted?"""

from collections.abc import Iterator
from typing import Any

GOOD_F1 = 0.9
GOOD_CLASS_RECALL = 0.8
FALSE_ALARM_SHARE = 0.05
ENOUGH = 10  # photos, labels of a class, and frames that should fail

_ANSWERS = {
    "no": "Do not trust it yet.",
    "unproven": "Promising, but these photos cannot prove it.",
    "yes": "Ready for a trial on the line.",
}


def trust(figures: dict[str, Any]) -> dict[str, Any]:
    """`faults` speak against the station, and `doubts` against the test."""
    faults, doubts = list(_faults(figures)), list(_doubts(figures))
    low = figures["f1_interval"][0]
    if low < GOOD_F1 <= figures["f1"]:
        doubts.append(f"On other photos F1 could be as low as {low:.2f}. Label more to test on.")
    level = "no" if faults else "unproven" if doubts else "yes"
    return {"level": level, "answer": _ANSWERS[level], "faults": faults, "doubts": doubts}


def _faults(figures: dict[str, Any]) -> Iterator[str]:
    if verdicts := figures["verdicts"]:
        if verdicts["missed_alarms"]:
            yield "It passes {missed_alarms} of {should_fail} frames that should fail.".format_map(
                verdicts
            )
        if verdicts["false_alarms"] > FALSE_ALARM_SHARE * verdicts["should_pass"]:
            yield "It alarms on {false_alarms} of {should_pass} good frames.".format_map(verdicts)
    if figures["unreadable"] > FALSE_ALARM_SHARE * figures["images"]:
        yield "It cannot read {unreadable} of {images} photos.".format_map(figures)
    if figures["f1"] < GOOD_F1 and figures["missed"] + figures["invented"]:
        mistakes = "It misses {missed:,} of {labelled:,} objects and invents {invented:,}"
        yield f"{mistakes.format_map(figures)}: F1 is under {GOOD_F1}."
    weak = [
        f"{row['recall']:.0%} of '{name}'"
        for name, row in figures["classes"].items()
        if row["recall"] < GOOD_CLASS_RECALL
    ]
    if weak and len(figures["classes"]) > 1:
        yield f"It finds only {', '.join(weak)}."


def _doubts(figures: dict[str, Any]) -> Iterator[str]:
    if figures["split"] == "train":
        yield (
            "These photos are not held back, and if the station learned from them the figures "
            "flatter it. Use --split val, or put new photos in a folder named test."
        )
    if figures["model_labelled"]:
        yield "The labels are a model's own, and nobody has corrected them."
    if seen := figures["near_duplicates"]["images"]:
        rest = figures["near_duplicates"]["f1_without"]
        yield f"{seen} of {figures['images']} photos have a near-duplicate in an earlier split." + (
            "" if rest is None else f" Without them F1 is {rest:.3f}."
        )
    if figures["images"] < ENOUGH:
        yield f"It was tested on under {ENOUGH} photos."
    counts = dict.fromkeys(figures["classes_in_common"], 0)
    counts |= {name: row["labelled"] for name, row in figures["classes"].items()}
    if few := [f"'{name}' ({count})" for name, count in counts.items() if count < ENOUGH]:
        yield f"Under {ENOUGH} labels say little of {', '.join(few)}."
    if (verdicts := figures["verdicts"]) and verdicts["should_fail"] < ENOUGH:
        count = verdicts["should_fail"]
        yield f"Too few photos should fail ({count}) to show that it does not miss alarms."
