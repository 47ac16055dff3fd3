"""The folder that a command's --out names."""

import os
import shutil
from pathlib import Path

from linewatch.errors import LinewatchError


def claim(folder: Path, names: tuple[str, ...], *, overwrite: bool) -> None:
    """Make `folder` ready for files or folders of these names. Nothing else in it is touched."""
    taken = [folder / name for name in names if os.path.lexists(folder / name)]
    if taken and not overwrite:
        advice = "Choose another --out, or add --overwrite to replace it."
        raise LinewatchError(f"{folder} already holds an earlier run ({taken[0].name}). {advice}")
    for path in taken:
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink()
    folder.mkdir(parents=True, exist_ok=True)
