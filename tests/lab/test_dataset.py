import numpy as np
import pytest

from linewatch import LinewatchError
from linewatch.station.settings import Capture
from linewatch_lab.dataset import read_dataset
from tests.drawing import encoded

YAML = "train: images/train\nnames: [a, b]\n"


def written(folder, labels, yaml=YAML):
    for kind in ("images", "labels"):
        (folder / kind / "train").mkdir(parents=True)
    (folder / "images/train/x.1.png").write_bytes(encoded(np.zeros((100, 200), np.uint8)))
    (folder / "labels/train/x.1.txt").write_bytes(labels.encode())
    (folder / "data.yaml").write_text(yaml)
    dataset = read_dataset(folder)
    return dataset, dataset.load(dataset.splits["train"][0], Capture())


@pytest.mark.parametrize(
    ("line", "oriented"),
    [
        ("1 0.5 0.5 0.2 0.1", False),
        ("\ufeff1.0\t0.5  0.5 0.2 0.1 \r\n\r\n", False),
        ("1 0.4 0.45 0.6 0.45 0.6 0.55 0.4 0.55", True),
        ("1 0.4 0.45 0.5 0.45 0.6 0.45 0.6 0.55 0.4 0.55", True),
    ],
    ids=["box", "as typed", "oriented", "polygon"],
)
def test_each_kind_of_label_gives_the_same_box(tmp_path, line, oriented):
    dataset, sample = written(tmp_path, line)
    assert (dataset.oriented, sample.classes.tolist()) == (oriented, [1])
    assert sample.boxes[0, :4] == pytest.approx([100, 50, 40, 10])
    assert np.sin(sample.boxes[0, 4]) == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize(
    "yaml",
    [
        "path: /moved/away\ntrain: ../images/train\ntest: ../test/images\nnames: {0: a, 1: b}",
        "train: C:\\old\\images\\train\nnames: [a, b]",
    ],
)
def test_a_moved_data_set_is_found(tmp_path, yaml):
    assert written(tmp_path, "0 0.5 0.5 0.2 0.1", yaml)[0].classes == ("a", "b")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("2 0.5 0.5 0.2 0.1", "class 2 is not one of 0 to 1"),
        ("0 100 50 40 10", "shares of the picture"),
        ("0 0.5 nan 0.2 0.1", "shares of the picture"),
        ("0 0.5 0.5 0.2", "expected a class"),
        ("0 0,5 0,5 0,2 0,1", "'0,5'"),
    ],
)
def test_a_broken_label_names_its_file_and_line(tmp_path, line, message):
    with pytest.raises(LinewatchError, match=rf"x\.1\.txt, line 2: .*{message}"):
        written(tmp_path, f"0 0.5 0.5 0.2 0.1\n{line}")
