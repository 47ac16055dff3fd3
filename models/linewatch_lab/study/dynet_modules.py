"""The book paper's ablation as an experiment. One DYNet a repeat serves every cell."""

from functools import partial
from pathlib import Path
from typing import Annotated, ClassVar

from pydantic import Field

from linewatch.inspector import Inspector
from linewatch.teaching import write_station
from linewatch_lab.books import ablation, dynet_training, scene
from linewatch_lab.study.bench import Bench
from linewatch_lab.study.own_models import DYNETS, dynet_recipe, log
from linewatch_lab.study.trial import OVERALL, Figure, Outcome, Trial, one_of

_CONDITIONS = {str(condition): condition for condition in scene.CONDITIONS}


class DynetModules(Trial):
    FIGURES: ClassVar = {
        key: Figure(key.replace("f1", "F1")) for key in ("f1", "precision", "recall")
    }

    modules: Annotated[str, one_of(ablation.MODULES)] = "RPM, NRAM, STSM"
    condition: Annotated[str, one_of(_CONDITIONS)] = "lit, low noise"
    books: Annotated[int, Field(ge=1, le=10_000)] = 50
    model: Annotated[str, one_of(DYNETS)] = "dynet-eighth"
    steps: Annotated[int, Field(ge=1)] = 300
    batch: Annotated[int, Field(ge=2, le=1024)] = 6

    def run(self, bench: Bench, repeat: int, folder: Path) -> Outcome:
        recipe = dynet_recipe(DYNETS[self.model], self.steps, self.batch, repeat)

        def train(place: Path) -> None:
            station = dynet_training.train(recipe, scene.random_frame, partial(log, place))
            write_station(station, place / "station", overwrite=True)

        place = bench.place("dynet", recipe.model_dump())
        bench.once(place, train)
        rows = bench.held(
            (place, self.condition, self.books),
            lambda: ablation.figures(
                Inspector(place / "station"), _CONDITIONS[self.condition], self.books
            ),
        )
        return {OVERALL: {key: rows[self.modules][key] for key in self.FIGURES}}
