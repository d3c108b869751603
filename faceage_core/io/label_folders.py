"""Folders of images whose names hold their labels, as UTKFace's and FG-NET's do."""

import re
from pathlib import Path
from typing import TYPE_CHECKING

from faceage_core.io.media import find_media
from faceage_core.io.tables import make_table

if TYPE_CHECKING:
    import pandas as pd

# age_gender_race_time. A few names lack the gender or the race, and do not say which.
_UTKFACE = re.compile(r"(?P<age>\d{1,3})_(?:(?P<gender>[01])_\d?_|\d?_\d?_|\d_)\d{14,}")
_UTKFACE_GENDERS = {"0": "male", "1": "female"}
# subjectAage, and a letter if there are several photos at that age.
_FGNET = re.compile(r"(?P<subject>\d{3})A(?P<age>\d{2})[a-z]?\.", re.IGNORECASE)


def read_label_folder(folder: Path) -> "pd.DataFrame":
    """Make a label table from the names of the images in and below a folder.

    Parameters
    ----------
    folder : Path

    Returns
    -------
    DataFrame
        `path` within the folder and `age`; also `gender` and `subject` if any name gives them.
    """
    rows = []
    for image in find_media([folder], videos=False):
        match = _UTKFACE.match(image.name) or _FGNET.match(image.name)
        if not match:
            raise ValueError(
                f"{image} is named neither like UTKFace's 25_1_0_20170104234936774.jpg nor like"
                " FG-NET's 001A02.JPG; give a table with the columns path and age"
            )
        fields = match.groupdict("")
        gender = _UTKFACE_GENDERS.get(fields.get("gender", ""), "")
        path = image.relative_to(folder).as_posix()
        rows.append([path, str(int(fields["age"])), gender, fields.get("subject", "")])
    table = make_table(folder, ["path", "age", "gender", "subject"], rows)
    return table.loc[:, (table != "").any()]
