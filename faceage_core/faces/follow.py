"""One face through a video."""

from collections.abc import Iterable, Iterator

from faceage_core.faces.landmarks import Landmarks
from faceage_core.faces.locate import LANDMARK_SCORE, Finder, shipped_landmarker
from faceage_core.faces.squares import LANDMARK_VIEW, Pyramid, Square
from faceage_core.io.images import Pixels
from faceage_core.models import MIN_SIZE

_SMALLEST = 1 / 12  # of the frame's height


def follow_face(
    frames: Iterable[tuple[float, Pixels]],
) -> Iterator[tuple[float, Pyramid, Landmarks | None]]:
    """Yield each frame with the most prominent face's landmarks, starting from the last frame's."""
    landmarks = None
    for time, pixels in frames:
        frame = Pyramid(pixels)
        if landmarks:
            landmarks = shipped_landmarker()(frame, Square.around(landmarks.anchors, LANDMARK_VIEW))
        if not landmarks or landmarks.confidence < LANDMARK_SCORE:
            faces = Finder(min_size=max(_SMALLEST * frame.height, MIN_SIZE))(frame)
            landmarks = faces[0].landmarks if faces else None
        yield time, frame, landmarks
