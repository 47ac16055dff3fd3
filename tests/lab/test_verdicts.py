import pytest

from linewatch import Inspector, demo_frames
from linewatch.capture.decoding import pixels_of
from linewatch_lab.evaluation.scoring import look
from linewatch_lab.evaluation.verdicts import as_inspected


@pytest.mark.parametrize(("station", "index"), [("hulls", 2), ("workpieces", 3)])
def test_one_look_gives_evaluate_the_very_inspection_that_inspect_makes(station, index):
    inspector = Inspector(station)
    image = pixels_of(demo_frames(station)[index], inspector.station.settings.capture)
    for picture in image, image * 0:
        ours = as_inspected(inspector.station, look(inspector, picture))
        theirs = inspector.inspect(picture)
        assert ours.objects.boxes.tolist() == theirs.objects.boxes.tolist()
        assert [a.message for a in ours.alarms] == [a.message for a in theirs.alarms] != []
