"""The public photos that the shipped nets learn from, with every test photo left out."""

import csv
import math
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

ALL_AGE_FACES = "All-Age-Faces-Dataset/All-Age-Faces Dataset"
_LAST_TRAINING_PERSON = 10  # of Pointing'04
_SAME_PICTURE = 0.985  # correlation of thumbnails
_HELD_OUT_PERCENT = {"utkface": 6, "all-age-faces": 10, "fairface": 3, "osie": 10, "street": 5}


@dataclass(frozen=True, slots=True)
class Photo:
    set: str
    path: Path
    ages: tuple[float, float] = (math.nan, math.nan)  # youngest and oldest; equal if exact
    female: float = math.nan
    pose: tuple[float, float] = (math.nan, math.nan)  # yaw and pitch
    boxes: tuple[tuple[float, ...], ...] = ()  # centre and size, as shares of the photo

    @property
    def is_scene(self) -> bool:
        """Scenes hold any number of faces, and the other photos are portraits of one person."""
        return self.set in ("scenes", "street", "osie")

    @property
    def is_tight(self) -> bool:
        return self.set in ("utkface", "fairface")

    @property
    def held_out(self) -> bool:
        """Kept from training, for validation and for calibrating the intervals."""
        return zlib.crc32(self.path.name.encode()) % 100 < _HELD_OUT_PERCENT.get(self.set, 0)


def training_photos(sets: Path, data: Path) -> list[Photo]:
    """List the photos, given the folder of cloned repositories and the folder of test data."""
    utk_tests = [data / "utkface" / row["path"] for row in _rows(data / "utkface/test.csv")]
    aaf_tests = [photo.path for photo in all_age_faces(sets, "val")]
    utk_names = {path.name for path in utk_tests}
    utkface = [photo for photo in _utkface(sets) if photo.path.name not in utk_names]
    return [
        *without_copies(utkface, utk_tests),
        *without_copies(all_age_faces(sets, "train"), aaf_tests),
        *_fairface(sets),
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
    table = sets / "COSC525_Group_Projects/Project3/project3_COSC525/fairface_label_train.csv"
    rows = {Path(row["file"]).name: row for row in _rows(table)}
    for path in _jpegs(sets / "face-recognition-project/fairface_images"):
        row = rows[path.name]
        youngest, oldest = map(int, row["age"].split("-"))
        yield Photo("fairface", path, (youngest, oldest), float(row["gender"] == "Female"))


def _posed(data: Path) -> Iterator[Photo]:
    for row in _rows(data / "pointing04/labels.csv"):
        if int(row["subject"]) <= _LAST_TRAINING_PERSON:
            pose = float(row["yaw"]), float(row["pitch"])
            yield Photo("pointing04", data / "pointing04" / row["path"], pose=pose)
    # The age net never trains on London. The odd-numbered people's ages calibrate its intervals.
    for row in _rows(data / "london/labels.csv"):
        yaw = math.nan if abs(float(row["yaw"])) == 45 else float(row["yaw"])  # 45 is often 30
        age = float(row["age"]) if row["age"] and int(row["subject"]) % 2 else math.nan
        yield Photo("london", data / "london" / row["path"], (age, age), pose=(yaw, math.nan))


def _face_scenes(sets: Path) -> Iterator[Photo]:
    for part in ("train", "valid", "test"):
        folder = sets / "ECE342-CV_Model/Face-Detection-2" / part
        for path in _jpegs(folder / "images"):
            lines = (folder / "labels" / f"{path.stem}.txt").read_text().splitlines()
            boxes = tuple(tuple(map(float, line.split()[1:5])) for line in lines)
            yield Photo("scenes", path, boxes=boxes)


def _jpegs(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if path.suffix == ".jpg")


def _rows(table: Path) -> list[dict[str, str]]:
    with table.open(newline="") as file:
        return list(csv.DictReader(file))
