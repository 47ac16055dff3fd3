import numpy as np

from linewatch.boxes import corners
from linewatch_lab.dataset import read_dataset
from linewatch_lab.render import materials
from linewatch_lab.render.chance import Chance
from linewatch_lab.study.pictures import nested, of_classes
from linewatch_lab.synthesis import synthesise, write_scenes


def test_frames_of_one_place_differ_in_the_labelled_box_and_nowhere_else():
    frames = materials.random_place(Chance(1), 256)
    assert len({frame.image.tobytes() for frame in frames}) == 15
    changed = np.argwhere(np.ptp([frame.image for frame in frames], axis=0).max(axis=2) > 60)[
        :, ::-1
    ]
    box = corners(frames[0].boxes)[0]
    assert np.abs(changed.min(axis=0) - box.min(axis=0)).max() < 2
    assert np.abs(changed.max(axis=0) + 1 - box.max(axis=0)).max() < 2


def test_the_background_has_the_colours_of_some_materials_and_not_of_others():
    shares = []
    for seed in range(4):
        frames = materials.random_place(Chance(seed), 96)
        x, y = frames[0].boxes[0, :2].astype(int)
        images = [frame.image.astype(int) for frame in frames]
        shares.append([(np.abs(i - i[y - 1, x]).max(axis=2) < 18).mean() for i in images])
    share = dict(zip(materials.CLASSES, np.mean(shares, axis=0), strict=True))
    alike, unlike = ("black", "red", "grey"), ("yellow", "blue", "white", "brass")
    assert min(share[name] for name in alike) > 2 * max(share[name] for name in unlike)


def test_synth_keeps_a_place_in_one_split(tmp_path):
    dataset = read_dataset(synthesise("materials", 2, 0, tmp_path, overwrite=False))
    assert (dataset.classes, dataset.oriented) == (materials.CLASSES, False)
    for items in dataset.splits.values():
        assert sorted(item.labels[0].class_id for item in items) == list(range(15))
        assert len({item.labels[0].outline.tobytes() for item in items}) == 1


def test_sizes_are_nested_and_every_material_gets_the_same_places(tmp_path):
    dataset = read_dataset(write_scenes("materials", ["train"] * 6, 0, tmp_path, 64))

    def places(name, count, repeat):
        items = of_classes(dataset, [name]).splits["train"]
        return {item.path.name[:5] for item in nested(items, count, repeat)}

    assert places("red", 2, 0) < places("red", 4, 0) == places("steel", 4, 0)
    assert places("red", 2, 0) != places("red", 2, 1)
