"""The shipped stations, their models and their demo frames."""

from pathlib import Path

FOLDER = Path(__file__).parent
FILE_NAME = "station.yaml"


def names() -> list[str]:
    return sorted(path.parent.name for path in FOLDER.glob(f"*/{FILE_NAME}"))


def demo_frames(name: str) -> list[Path]:
    """Rendered frames for a shipped station. The first has no fault.

    >>> demo_frames("hulls")[0].name
    '1-clean.jpg'
    """
    return sorted((FOLDER / name / "demo").glob("*.jpg"))
