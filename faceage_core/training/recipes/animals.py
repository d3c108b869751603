"""The animals that YuNet takes for people in OSIE's scenes."""

from collections.abc import Sequence

from faceage_core.faces.squares import LANDMARK_VIEW, Square
from faceage_core.training.recipes.labelling import TaughtFace, TaughtPhoto
from faceage_core.training.recipes.sets import Photo

# Model-labelled: the scene's number, then x and y.
_ANIMALS = [
    *[(1009, 547, 365), (1012, 336, 246), (1031, 455, 298), (1054, 269, 208), (1068, 227, 329)],
    *[(1069, 451, 344), (1080, 532, 139), (1097, 367, 238), (1154, 373, 108), (1248, 553, 373)],
    *[(1259, 461, 139), (1261, 426, 165), (1276, 342, 220), (1292, 251, 347), (1318, 389, 307)],
    *[(1434, 179, 281), (1453, 419, 274), (1514, 451, 328), (1526, 649, 205), (1526, 420, 254)],
    *[(1552, 519, 346), (1613, 475, 333), (1683, 487, 244)],
]


def without_animals(
    taught: Sequence[TaughtPhoto],
) -> tuple[list[TaughtPhoto], list[tuple[Photo, Square]]]:
    """Return the photos with people's faces only, and the squares of the animals'."""
    people = [
        TaughtPhoto(photo, [face for face in faces if not _is_animal(photo, face)])
        for photo, faces in taught
    ]
    animals = [
        (photo, face.square(LANDMARK_VIEW))
        for photo, faces in taught
        for face in faces
        if _is_animal(photo, face)
    ]
    return people, animals


def _is_animal(photo: Photo, face: TaughtFace) -> bool:
    return photo.set == "osie" and any(
        photo.path.stem == str(scene) and abs(face.centre - complex(x, y)) < 10
        for scene, x, y in _ANIMALS
    )
