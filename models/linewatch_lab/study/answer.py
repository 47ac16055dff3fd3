"""What the runs show, in words, and what they are too few to show."""

from collections import Counter
from dataclasses import replace
from statistics import fmean

import numpy as np
from scipy.stats import studentized_range

from linewatch_lab.study.results import Results, Run, number
from linewatch_lab.study.trial import OVERALL

_CERTAINTY = 0.95
_CLEAR = "does best."
_LEARNED_FROM = 0.2  # mAP50


def answer(results: Results) -> list[str]:
    """A paragraph for each axis, after any caution that bears on them all."""
    study, lines = results.study, []
    figure = study.figures[study.score]
    if results.failures:
        lines.append(f"{len(results.failures)} of the runs failed. The same command tries again.")
    scored = [run for run in results.runs if study.score in run.outcome[OVERALL]]
    if not scored:
        return [*lines, f"No run measured {figure.title}, so there is no answer."]
    if unlearned := sum(r.outcome[OVERALL].get("map50", 1) < _LEARNED_FROM for r in scored):
        caution = (
            f"{unlearned} of {len(scored)} models hardly learned (mAP50 under {_LEARNED_FROM})"
        )
        if unlearned == len(scored):
            return [*lines, f"{caution}, so there is no answer. Raise the budget."]
        lines.append(f"{caution}. They show that the budget is short, not what they can reach.")
    for axis in results.varied:
        balanced = _balanced(replace(results, runs=scored), axis)
        samples = {
            level: values
            for level in results.levels(axis)
            if (values := balanced.samples(study.score, {axis: level}))
        }
        others = [other for other in results.varied if other != axis and other in study.axes]
        over = f", averaged over {' and '.join(others)}" if others else ""
        if len(samples) > 1:
            verdict = compare(samples, higher_is_better=figure.higher_is_better)
            if _CLEAR in verdict and (where := _exceptions(balanced, axis, samples, others)):
                verdict += f" The best is not ahead of the worst with {' or '.join(where)}."
            lines.append(f"By {axis} ({figure.title}{over}): {verdict}")
    return lines


def _exceptions(
    results: Results, axis: str, samples: dict[str, list[float]], others: list[str]
) -> list[str]:
    """The levels of other axes at which the average misleads."""
    score = results.study.score
    sign = 1 if results.study.figures[score].higher_is_better else -1
    ends = [pick(samples, key=lambda level: sign * fmean(samples[level])) for pick in (max, min)]
    found = []
    for other in others:
        for level in results.levels(other):
            best, worst = (results.samples(score, {axis: end, other: level}) for end in ends)
            if best and worst and sign * (fmean(best) - fmean(worst)) <= 0:
                found.append(f"{other} {level}")
    return found


def _balanced(results: Results, axis: str) -> Results:
    """The runs that have a counterpart at every level of the axis, so that a level does not gain
    from the loss of its hardest cell."""

    def setting(run: Run) -> tuple[int | str, ...]:
        return run.repeat, *(level for other, level in run.levels.items() if other != axis)

    counts = Counter(map(setting, results.runs))
    whole = len({run.levels.get(axis) for run in results.runs})
    return replace(results, runs=[run for run in results.runs if counts[setting(run)] == whole])


def compare(samples: dict[str, list[float]], *, higher_is_better: bool) -> str:
    """Each level against the best and the first, by Tukey's test, which allows for their number."""
    sign = 1 if higher_is_better else -1
    means = {level: fmean(values) for level, values in samples.items()}
    best, *rest = sorted(means, key=lambda level: -sign * means[level])

    def listed(levels: list[str]) -> str:
        return "; ".join(f"{level} ({number(means[level])})" for level in levels)

    repeats = min(map(len, samples.values()))
    if repeats < 2:
        return f"{listed([best, *rest])}. One run each cannot tell a difference from chance."
    # Levels share a repeat's seed and photos, so what a repeat does to them all is taken out.
    table = np.array([values[:repeats] for values in samples.values()], float)
    residuals = table - table.mean(axis=0) - table.mean(axis=1, keepdims=True) + table.mean()
    freedom = (len(table) - 1) * (repeats - 1)
    critical = studentized_range.ppf(_CERTAINTY, len(table), freedom)
    margin = float(critical * np.sqrt((residuals**2).sum() / freedom / repeats))
    near = [level for level in rest if abs(means[level] - means[best]) <= margin]
    behind = rest[len(near) :]
    chance = f"With {repeats} repeats, a difference of up to {number(margin)} may be chance."
    if not behind:
        return f"no clear difference among {listed([best, *rest])}. {chance}"
    parts = [f"{listed([best])} {_CLEAR}"]
    if near:
        parts.append(f"Not clearly behind it: {listed(near)}.")
    parts.append(f"Clearly behind it: {listed(behind)}.")
    if (first := next(iter(samples))) != best and len(samples) > 3:
        for word, side in (("better", sign), ("worse", -sign)):
            if apart := [n for n in [best, *rest] if side * (means[n] - means[first]) > margin]:
                parts.append(f"Clearly {word} than {first}: {'; '.join(apart)}.")
    return " ".join([*parts, chance])
