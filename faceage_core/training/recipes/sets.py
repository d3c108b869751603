"""The public photos that the shipped nets learn from, with every test photo left out."""

import csv
import json
import math
import re
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

ALL_AGE_FACES = "All-Age-Faces-Dataset/All-Age-Faces Dataset"
_LAST_TRAINING_PERSON = 10  # of Pointing'04
_POINTING_SIZE = (384, 288)  # pixels
_SAME_PICTURE = 0.985  # correlation of thumbnails
_HELD_OUT_PERCENT = {
    **{"appa-real": 15, "all-age-faces": 10, "utkface": 6, "fairface": 3, "fairface-small": 3},
    **{"genki": 10, "fer": 5, "osie": 10, "street": 5, "scenes": 10},
}
_OLDEST = 85  # of FairFace's last bin, which has no end
_FER_FOLDERS = {
    **{"neutral": "neutral", "happy": "happy", "sad": "sad", "surprise": "surprised"},
    **{"fear": "afraid", "disgust": "disgusted", "angry": "angry"},
}

AGE_SETS = (
    *("appa-real", "all-age-faces", "utkface", "fairface", "fairface-heads"),
    *("genki", "fer", "london", "pointing04"),
)
TRUE_AGE_SETS = ("appa-real", "all-age-faces", "london")  # the others' are guesses from the photo
# The sets whose terms allow any use. The nets that find faces learn from these alone.
FREE_SETS = (
    *("fairface", "fairface-heads", "fairface-small", "pointing04", "london"),
    "pointing04-steep",  # straight up or down
    *("scenes", "street", "osie"),
)


@dataclass(frozen=True, slots=True)
class Photo:
    set: str
    path: Path
    ages: tuple[float, float] = (math.nan, math.nan)  # youngest and oldest; equal if exact
    female: float = math.nan
    pose: tuple[float, float] = (math.nan, math.nan)  # yaw and pitch
    boxes: tuple[tuple[float, ...], ...] = ()  # centre and size, as shares of the photo
    smile: float = math.nan
    expression: str | None = None
    subject: str | None = None

    @property
    def is_scene(self) -> bool:
        """Scenes hold any number of faces, and the other photos are portraits of one person."""
        return self.set in ("scenes", "street", "osie")

    @property
    def is_tight(self) -> bool:
        return self.set in ("utkface", "fairface", "fairface-small", "fer")

    @property
    def held_out(self) -> bool:
        """Kept from training, for validation and for calibrating the intervals."""
        if self.set == "london":
            return int(self.subject or 0) % 2 == 0
        return zlib.crc32(self.path.name.encode()) % 100 < _HELD_OUT_PERCENT.get(self.set, 0)


def training_photos(sets: Path, data: Path) -> list[Photo]:
    """List the photos, given the folder of cloned repositories and the folder of test data."""
    utk_tests = [data / "utkface" / row["path"] for row in _rows(data / "utkface/test.csv")]
    utk_names = {path.name for path in utk_tests}
    utkface = [photo for photo in _utkface(sets) if photo.path.name not in utk_names]
    return [
        *without_copies(utkface, utk_tests),
        *without_copies(all_age_faces(sets, "train"), _paths(all_age_faces(sets, "val"))),
        *without_copies(appa_real(data, "train"), _paths(appa_real(data, "val"))),
        *without_copies(genki(sets, "train"), _paths(genki(sets, "test"))),
        *without_copies(fer(sets, "train"), _paths(fer(sets, "test"))),
        *_fairface(sets),
        *_fairface_heads(sets),
        *_posed(data),
        *_face_scenes(sets),
        *(Photo("street", path) for path in _jpegs(sets / "clothing-co-parsing/photos")),
        *(
            Photo("osie", path)
            for path in _jpegs(sets / "predicting-human-gaze-beyond-pixels/data/stimuli")
        ),
    ]


def all_age_faces(sets: Path, part: str) -> list[Photo]:
    folder = sets / ALL_AGE_FACES
    lines = (folder / "image sets" / f"{part}.txt").read_text().splitlines()
    return [
        Photo("all-age-faces", folder / "original images" / name, (age, age), float(sex == "0"))
        for name, sex in map(str.split, lines)
        for age in [int(name[6:8])]
    ]


def appa_real(data: Path, part: str) -> list[Photo]:
    return [
        Photo("appa-real", data / "appa-real" / row["path"], (int(row["age"]), int(row["age"])))
        for row in _rows(data / "appa-real" / f"{part}.csv")
    ]


def genki(sets: Path, part: str) -> list[Photo]:
    """Every fourth file is the test part."""
    folder = sets / "expression_detect/genki4k"
    smiles = np.loadtxt(folder / "labels.txt")[:, 0]
    return [
        Photo("genki", folder / f"files/file{number:04}.jpg", smile=float(smile))
        for number, smile in enumerate(smiles, start=1)
        if (number % 4 == 0) == (part == "test")
    ]


def fer(sets: Path, part: str) -> list[Photo]:
    """List FER2013 without the altered copies that this repository adds."""
    return [
        Photo("fer", path, expression=expression)
        for folder, expression in _FER_FOLDERS.items()
        for path in _jpegs(sets / "Duygu-Tanima" / part / folder)
        if re.fullmatch(r"[A-Za-z]+_\d+\.jpg", path.name)
    ]


def without_copies(photos: Sequence[Photo], others: Sequence[Path]) -> list[Photo]:
    """Drop each photo that shows the same picture as one of `others` or as an earlier photo."""
    thumbnails = np.array([_thumbnail(path) for path in [*others, *(p.path for p in photos)]])
    kept = []
    for start in range(len(others), len(thumbnails), 1024):
        likeness = thumbnails[start : start + 1024] @ thumbnails[: start + 1024].T
        kept += (np.tril(likeness, start - 1).max(axis=1) < _SAME_PICTURE).tolist()
    return [photo for photo, keep in zip(photos, kept, strict=True) if keep]


def _thumbnail(path: Path) -> NDArray[np.float32]:
    grey = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_REDUCED_GRAYSCALE_2)
    assert grey is not None, path
    pixels = cv2.resize(grey, (20, 20), interpolation=cv2.INTER_AREA).ravel().astype(np.float32)
    pixels -= pixels.mean()
    return np.asarray(pixels / max(float(np.linalg.norm(pixels)), 1), np.float32)


def _utkface(sets: Path) -> Iterator[Photo]:
    for path in _jpegs(sets / "AgeProgression/data/UTKFace/unlabeled"):
        age, gender, *rest = path.name.split("_")
        if len(rest) == 2 and gender in ("0", "1"):
            yield Photo("utkface", path, (int(age), int(age)), float(gender))


def _fairface(sets: Path) -> Iterator[Photo]:
    """Yield the large faces, who are all adults, then the other ages' at 32 pixels."""
    folder = sets / "COSC525_Group_Projects/Project3/project3_COSC525"
    rows = {Path(row["file"]).name: row for row in _rows(folder / "fairface_label_train.csv")}
    for path in _jpegs(sets / "face-recognition-project/fairface_images"):
        yield _fairface_photo("fairface", path, rows[path.name])
    for row in rows.values():
        photo = _fairface_photo("fairface-small", folder / row["file"], row)
        if not 20 <= photo.ages[0] < 70:
            yield photo


def _fairface_heads(sets: Path) -> Iterator[Photo]:
    folder = sets / "demographic-test-images/fairface"
    for row in json.loads((folder / "ground_truth.json").read_text()):
        if row["filename"].startswith("fairface"):  # the folder holds a few other pictures
            yield _fairface_photo("fairface-heads", folder / row["filename"], row)


def _fairface_photo(name: str, path: Path, row: dict[str, str]) -> Photo:
    ends = [int(age) for age in re.findall(r"\d+", row["age"])]
    ages = (ends[0], ends[1] if len(ends) > 1 else _OLDEST)
    return Photo(name, path, ages, float(row["gender"] == "Female"))


def _posed(data: Path) -> Iterator[Photo]:
    for row in _rows(data / "pointing04/labels.csv"):
        if int(row["subject"]) <= _LAST_TRAINING_PERSON:
            pose = float(row["yaw"]), float(row["pitch"])
            path = data / "pointing04" / row["path"]
            if abs(pose[1]) < 90:
                yield Photo("pointing04", path, pose=pose, subject=row["subject"])
                continue
            corner, size = (
                np.array([float(row[name]) for name in names]) / _POINTING_SIZE
                for names in (("x", "y"), ("width", "height"))
            )
            yield Photo("pointing04-steep", path, boxes=((*corner + size / 2, *size),))
    for row in _rows(data / "london/labels.csv"):
        yaw = math.nan if abs(float(row["yaw"])) == 45 else float(row["yaw"])  # 45 is often 30
        age = float(row["age"]) if row["age"] else math.nan
        path = data / "london" / row["path"]
        female, smile = float(row["gender"] == "female"), float(row["expression"] == "smiling")
        pose, subject = (yaw, math.nan), row["subject"]
        yield Photo("london", path, (age, age), female, pose, smile=smile, subject=subject)


def _face_scenes(sets: Path) -> Iterator[Photo]:
    for part in ("train", "valid", "test"):
        folder = sets / "ECE342-CV_Model/Face-Detection-2" / part
        for path in _jpegs(folder / "images"):
            lines = (folder / "labels" / f"{path.stem}.txt").read_text().splitlines()
            boxes = tuple(tuple(map(float, line.split()[1:5])) for line in lines)
            yield Photo("scenes", path, boxes=boxes)


def _paths(photos: Sequence[Photo]) -> list[Path]:
    return [photo.path for photo in photos]


def _jpegs(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if path.suffix == ".jpg")


def _rows(table: Path) -> list[dict[str, str]]:
    with table.open(newline="") as file:
        return list(csv.DictReader(file))
