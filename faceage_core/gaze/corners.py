"""Holding an eye's corners steady from frame to frame."""

import cv2
import numpy as np

from faceage_core.faces.squares import Points, Pyramid, Square, as_complex, as_pairs
from faceage_core.io.images import Pixels, read_grey

_SIDE, _VIEW = 72, 1.8  # of the matched square, in pixels and in eye widths
_HEIGHT = 0.45  # eye widths above and below the corners; the eyebrows move, so they stay outside
_FARTHEST = 0.35  # eye widths from the landmarks, past which a match is not believed
_BORDER = 4  # pixels at either side, which a shift may take out of the square
_MIDDLE = (_SIDE - 1) * (0.5 + 0.5j)
_STOP = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 20, 1e-4)


class CornerMatcher:
    """Matches the skin around one eye to how it looked in the first frame.

    Landmarks wander by a good part of the iris's whole travel, and the iris drags them along.
    """

    def __init__(self) -> None:
        self._first: cv2.typing.MatLike | None = None

    def __call__(self, frame: Pyramid, corners: Square, outline: Points) -> Square:
        """Improve the landmarks' guess at the corners.

        Parameters
        ----------
        frame : Pyramid
        corners : Square
            Its side runs from one corner to the other.
        outline : ndarray of complex
            The lids' landmarks.

        Returns
        -------
        Square
            Like `corners`, and unchanged if no match is found.
        """
        view = corners.times(_VIEW)
        pixels = read_grey(frame.cut(view, _SIDE))
        if self._first is None:
            self._first = pixels
        skin = _skin_mask(view.from_photo(outline) * _SIDE)
        warp: cv2.typing.MatLike = np.eye(2, 3, dtype=np.float32)
        try:
            for motion, blur in (cv2.MOTION_TRANSLATION, 9), (cv2.MOTION_AFFINE, 3):
                _, warp = cv2.findTransformECC(self._first, pixels, warp, motion, _STOP, skin, blur)
        except cv2.error:  # it did not converge
            return corners

        first_ends = as_pairs(_MIDDLE + np.array([-0.5, 0.5]) * _SIDE / _VIEW)
        ends = as_complex(first_ends @ warp[:, :2].T + warp[:, 2])
        left, right = view.centre + view.side * (ends - _MIDDLE) / _SIDE
        matched = Square(complex(left + right) / 2, complex(right - left))
        change = abs(matched.centre - corners.centre) + abs(matched.side - corners.side) / 2
        return matched if change < _FARTHEST * abs(corners.side) else corners


def _skin_mask(lids: Points) -> Pixels:
    """Mark a band around the eye, less the lids and all between them, since those move."""
    skin = np.zeros((_SIDE, _SIDE), np.uint8)
    is_in_band = abs(np.arange(_SIDE) - _MIDDLE.imag) < _HEIGHT * _SIDE / _VIEW
    skin[is_in_band, _BORDER:-_BORDER] = 1
    across, down = 0.9 * lids.real, 2 * lids.imag  # short of the corners, and twice as tall
    moving = as_pairs(across + 1j * down + _MIDDLE)
    cv2.fillPoly(skin, [np.rint(moving).astype(np.int32)], (0,))
    return skin
