"""Train the `workpieces` station's model on rendered frames alone, and render its demo.

python -m linewatch_lab.sorting_line models/recipes/workpieces.yaml
"""

import shutil
from pathlib import Path

import typer
from pydantic import BaseModel

from linewatch import stations
from linewatch.station.section import validated
from linewatch.station.yaml_file import read_mapping
from linewatch_lab.dataset import read_dataset
from linewatch_lab.render import workpieces
from linewatch_lab.render.chance import Chance
from linewatch_lab.render.workpieces import Piece
from linewatch_lab.synthesis import synthesise, write_picture
from linewatch_lab.training.fit import Budget
from linewatch_lab.training.plan import Choices
from linewatch_lab.training.station import train_station

STATION = stations.FOLDER / "workpieces"
_DEMO = {
    "1-drilled": [Piece(workpieces.DRILLED, 250, 180)],
    "2-slotted": [Piece(workpieces.SLOTTED, 215, 176)],
    "3-cracked": [Piece(workpieces.CRACKED, 240, 184)],
    "4-cut-by-the-edge": [Piece(workpieces.DRILLED, 425, 180)],
    "5-empty-belt": [],
}


class Recipe(BaseModel, extra="forbid"):
    frames: int
    seed: int
    steps: int
    scale: float


def follow(path: Path, folder: Path = Path("build/workpieces")) -> None:
    """A stopped run resumes. The station's own file, with its rules, is left as it is."""
    recipe = validated(Recipe, read_mapping(path), f"{path} is not a valid recipe")
    data = synthesise("workpieces", recipe.frames, recipe.seed, folder / "data", overwrite=True)
    choices = Choices("slim", pretrained=False, scale=recipe.scale, seed=recipe.seed)
    budget = Budget(steps=recipe.steps)
    train_station(read_dataset(data), folder, budget, typer.echo, choices, overwrite=True)
    for index, (name, pieces) in enumerate(_DEMO.items()):
        frame = workpieces.render(Chance(907, index), pieces)
        write_picture(frame.image, STATION / "demo" / f"{name}.jpg")
    for name in ("detector.onnx", "detector.pt"):
        shutil.copy(folder / name, STATION)


if __name__ == "__main__":
    typer.run(follow)
