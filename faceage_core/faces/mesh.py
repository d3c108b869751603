"""Which of the 478 landmarks is which. The numbering is MediaPipe's; left is the image's left."""

POINTS = 478

LEFT_IRIS = (468, 469, 470, 471, 472)  # the centre, then four points on the rim
RIGHT_IRIS = (473, 474, 475, 476, 477)
# From the outer corner along the lower lid, and back along the upper one.
LEFT_EYE = (33, 7, 163, 144, 145, 153, 154, 155, 133, 173, 157, 158, 159, 160, 161, 246)
RIGHT_EYE = (263, 249, 390, 373, 374, 380, 381, 382, 362, 398, 384, 385, 386, 387, 388, 466)
NOSE_TIP = 4
LIP_CORNERS = (61, 291)

# The thesis's 17 (section 4.3.2).
FIDUCIALS = (
    *(70, 105, 107, 336, 334, 300),  # the ends and middle of each eyebrow
    *(33, 159, 133, 362, 386, 263),  # the corners and upper lid of each eye
    *(50, 280),  # the cheeks
    NOSE_TIP,
    *LIP_CORNERS,
)
# The five that detectors give too, in YuNet's order.
ANCHORS = (LEFT_IRIS[0], RIGHT_IRIS[0], NOSE_TIP, *LIP_CORNERS)
# The nearest to each of the 68 points of OpenFace and dlib, in their order.
SIXTY_EIGHT = (
    *(127, 234, 93, 132, 58, 136, 150, 176, 152, 400, 379, 365, 288, 361, 323, 454, 356),  # jaw
    *(70, 63, 105, 66, 107, 336, 296, 334, 293, 300),  # eyebrows
    *(168, 197, 5, 4, 98, 97, 2, 326, 327),  # nose
    *(33, 160, 158, 133, 153, 144, 362, 385, 387, 263, 373, 380),  # eyes
    *(61, 39, 37, 0, 267, 269, 291, 405, 314, 17, 84, 181),  # outer lips
    *(78, 82, 13, 312, 308, 317, 14, 87),  # inner lips
)
