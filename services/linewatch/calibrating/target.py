"""The station file that a calibration goes into."""

import codecs
import shutil
from pathlib import Path
from typing import Any

from linewatch import stations
from linewatch.errors import LinewatchError
from linewatch.out_folder import claim
from linewatch.station.calibration import Calibration
from linewatch.station.editing import read_editable, styled, yaml_text
from linewatch.station.loading import settings_of, station_file, station_of


class Target:
    """`station` is as the file has it, but for a scale: `max_length_mm` may be awaiting one."""

    def __init__(self, name_or_path: str, out: Path | None) -> None:
        self._file = station_file(name_or_path)
        if not out and self._file.resolve().is_relative_to(stations.FOLDER.resolve()):
            raise LinewatchError(
                f"'{name_or_path}' is shipped. Add --out DIR for a calibrated copy."
            )
        is_itself = out and (out / stations.FILE_NAME).resolve() == self._file.resolve()
        self._out = None if is_itself else out
        self._keys = read_editable(self._file)
        self.station = station_of(self._keys, self._file, mm_per_px=1)

    def write(self, calibration: Calibration, *, overwrite: bool) -> Path:
        self._keys["measure"] = measure = self._keys.get("measure") or styled({})
        _put(measure, styled(calibration.model_dump(mode="json", exclude_defaults=True)))
        settings_of(self._keys, self._file)
        if self._out:
            return self._copy(self._out, overwrite=overwrite)
        # Whole or not at all, and with the line ends and the mark that the file's editor chose.
        file = self._file.resolve()
        before, draft = file.read_bytes(), file.with_name(f".{file.name}.new")
        marked = before.startswith((codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        encoding, newline = "utf-8-sig" if marked else "utf-8", "\r\n" if b"\r" in before else "\n"
        draft.write_text(yaml_text(self._keys), encoding, newline=newline)
        shutil.copymode(file, draft)
        draft.replace(file)
        return self._file

    def _copy(self, out: Path, *, overwrite: bool) -> Path:
        """With its models, so that the folder can be moved."""
        models = {"model": self.station.detector, "tracer": self.station.tracer}
        detect = self._keys["detect"]
        names = {key: Path(detect[key]).name for key, model in models.items() if model}
        if len(set(names.values())) < len(names):
            names = {key: f"{key}.onnx" for key in names}
        files = {name: models[key] or b"" for key, name in names.items()}
        # The lab trains on from these, and explains by them.
        if (weights := (self._file.parent / detect["model"]).with_suffix(".pt")).is_file():
            files[weights.name] = weights.read_bytes()
        claim(out, (stations.FILE_NAME, *files), overwrite=overwrite)
        for name, content in files.items():
            (out / name).write_bytes(content)
        detect.update(names)
        (out / stations.FILE_NAME).write_text(yaml_text(self._keys), "utf-8")
        return out / stations.FILE_NAME


def _put(measure: Any, calibration: Any) -> None:
    """First in its section, since the comments after a section's last key are about the next."""
    if measure.get("mm_per_px"):
        measure["mm_per_px"] = None
    if earlier := measure.get("calibration"):
        _refill(earlier, calibration)
    elif "calibration" in measure:
        measure["calibration"] = calibration
    else:
        measure.insert(0, "calibration", calibration)


def _refill(earlier: Any, later: Any) -> None:
    """Value by value, as comments hang on the lists that hold them."""
    for key, field in Calibration.model_fields.items():
        if key not in earlier:
            if key in later:
                earlier.insert(1, key, later[key])
            continue
        pairs = [(earlier[key], later.get(key, field.default))]
        for old, new in zip(*pairs[0], strict=True) if key == "to_mm" else pairs:
            for index, value in enumerate(new):
                old[index] = value
