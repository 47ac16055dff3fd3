import numpy as np
import pytest

from linewatch import LinewatchError
from linewatch.quality.blind_spots import blind_spots
from linewatch.quality.learning import learn
from linewatch.quality.spine import spine_of
from linewatch.station.title import Title
from tests.quality.drawn import objects, spine

LADDER = 0.12 + 0.05 * np.arange(7)


def learned(*books, on_top=True, turn=0):
    lying = (spine(book, turn + 2.5 * i, on_top=on_top) for i, book in enumerate(books))
    return learn({f"{i}.jpg": spine_of(objects(book)) for i, book in enumerate(lying)})


@pytest.mark.parametrize("turn", [0, np.pi])
@pytest.mark.parametrize("on_top", [True, False])
@pytest.mark.parametrize(
    "ladder",
    [LADDER, [*LADDER, *LADDER[:3]], [*LADDER, LADDER[0] - 0.003], [*LADDER, *LADDER[5:2:-1]]],
    ids=["once", "again", "both ends are nearest", "back"],
)
def test_signatures_count_from_the_end_nearest_the_spines(ladder, on_top, turn):
    title = learned(ladder, ladder, ladder, on_top=on_top, turn=turn)
    assert title.positions == pytest.approx(ladder, abs=2e-4)
    assert title.first_fold == ("top" if on_top else "bottom")


@pytest.mark.parametrize("odd", range(3))
def test_the_odd_photo_is_named_with_its_fault(odd):
    books = [np.delete(LADDER, 2) if index == odd else LADDER for index in range(3)]
    with pytest.raises(LinewatchError, match=f"but not:\n  {odd}.jpg: signature 3 is missing$"):
        learned(*books, turn=np.pi)


@pytest.mark.parametrize(
    ("books", "words"),
    [
        ([LADDER] * 2, "3 photos or more"),
        ([LADDER, LADDER[:-1], LADDER[:-2]], "No majority"),
        ([LADDER, [*LADDER, np.nan], LADDER], "1.jpg is not a good book"),
        ([[0.3] * 6] * 3, "no ladder"),
    ],
)
def test_photos_that_make_no_title_are_refused(books, words):
    with pytest.raises(LinewatchError, match=words):
        learned(*books)


def test_marks_that_scatter_get_a_wider_tolerance():
    scattered = LADDER + np.random.default_rng(0).normal(0, 0.004, (3, 7))
    assert learned(*scattered).tolerance > 1.2 * learned(LADDER, LADDER, LADDER).tolerance


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"step": 0.1, "start": 0.2}, "Signature 4 may pass upside down"),
        ({"step": 0.05, "start": 0.1, "run": 3}, "such as 1 and 4"),
        ({"step": 0.2, "start": 0.1}, "after a half turn"),
        ({"step": 0.05, "start": 0.1, "run": 3, "then": "turn_back"}, "same from both sides"),
        ({"positions": [0.1, 0.2, 0.3, 0.3, 0.2]}, "3 and 4 may pass swapped"),
    ],
)
def test_blind_spots(keys, words):
    assert words in " ".join(blind_spots(Title(signatures=5, **keys)))


def test_a_ladder_on_one_half_has_no_blind_spot():
    assert blind_spots(Title(signatures=5, step=0.05, start=0.1)) == []
