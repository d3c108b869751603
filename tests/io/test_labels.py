import pytest
from PIL import Image

from faceage_core.io.labels import read_label_rows, read_labels

EYES = "path,age,left_eye_x,left_eye_y,right_eye_x,right_eye_y\n"


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8", **options):
        (tmp_path / "t.csv").write_bytes(text.encode(encoding))
        return read_labels(tmp_path / "t.csv", **options)

    return read


@pytest.mark.parametrize(
    "text",
    [
        "path,age\nx/é.jpg,2.5\nb.jpg,70\n",
        "\ufeffAge;PATH;gender\r\n2,5;x\\é.jpg;F\r\n;;\r\n70;b.jpg;M",
        'My faces\n\n"path", "age",\n"x/é.jpg", "2.5",\n b.jpg , 70 ,\n',
        "path,age\nx/é.jpg,2.5\nSubtotal,2.5\nb.jpg,70\nTotal,72.5\nAverage:,36.25\n",
        "path\tage\rx/é.jpg\t2.5\r\rb.jpg\t70\r",
    ],
)
def test_tables_as_people_save_them(read, tmp_path, text):
    rows = [(label.path, label.age) for label in read(text)]
    assert rows == [(tmp_path / "x/é.jpg", 2.5), (tmp_path / "b.jpg", 70)]


def test_eyes_are_read_unless_unwanted_and_blank_ages_are_kept(read):
    text = EYES.replace("_", " ").title() + "a.jpg,3,1,2,3,4\nb.jpg,,5,6,7,8\n"
    assert [str(row.age) for row in read(text)] == ["3.0", "nan"]
    assert [row.eyes for row in read(text)] == [((1, 2), (3, 4)), ((5, 6), (7, 8))]
    assert [row.eyes for row in read(text, eyes=False)] == [None, None]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no column named path"),
        ("path,years\na,3", "no column named age"),
        ("path,age,age\na,3,4", "2 columns named age"),
        ("path,age\n", "no row with an age"),
        ("path,age\na,3\nb,20-29", "line 3: age is '20-29'"),
        ("path,age\na,inf", "line 2"),
        ("path,age\na,1987", "line 2: age is 1987"),
        ("path,age\n,3", "path is blank"),
        ("path,age\na,2,5", "line 2 has more cells"),
        ('path,age\n"a,2\nb,3', "line 2: a quote opens here and is never closed"),
    ],
)
def test_bad_tables_name_file_and_cause(read, text, cause):
    with pytest.raises(ValueError, match=rf"t\.csv.*{cause}"):
        read(text)


def test_eyes_gender_and_subject_where_they_are_given(read):
    text = EYES.strip() + ",Gender,subject\na,3,1,2,3,4,M,01\nb,4,,,,,Female,\nc,5,,,,,,01\n"
    rows = [(row.eyes, row.gender, row.subject) for row in read(text, eyes=None, gender=True)]
    assert rows == [(((1, 2), (3, 4)), "male", "01"), (None, "female", None), (None, None, "01")]
    with pytest.raises(ValueError, match="line 2: right_eye_y"):
        read(EYES + "a,3,1,2,3,\n", eyes=None)
    with pytest.raises(ValueError, match=r"t\.csv: line 2: gender is '0'"):
        read("path,age,gender\na,3,0\n", gender=True)


def test_missing_eyes_get_advice(read):
    with pytest.raises(ValueError, match="no column named left_eye_x"):
        read("path,age\na,3", eyes=True)


def test_a_label_keeps_the_text_of_all_its_columns(read):
    (label,) = read("Path,,age,Camera Model,note,note\na.jpg,7,3,007,first,second\n")
    assert label.cells == {"path": "a.jpg", "age": "3", "camera_model": "007", "note": "first"}
    assert label in {label}


def test_an_accent_finds_its_file_however_it_is_composed(read, tmp_path):
    (tmp_path / "e\u0301.jpg").touch()
    first, second = read("path,age,subject\n\xe9.jpg,3,Zo\xeb\nb.jpg,4,Zoe\u0308\n")
    assert first.path.is_file()
    assert first.subject == second.subject


def folder_of(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(exist_ok=True)
        Image.new("L", (2, 2)).save(folder / name, "JPEG")
    return folder


def test_utkfaces_names_give_age_and_gender(tmp_path):
    expected = {
        "100_0_0_20170112213500903.jpg.chip.jpg": (100, "male"),
        "39_1_20170116174525125.jpg": (39, None),  # the 1 is either gender or race
        "53__0_20170116184028385.jpg": (53, None),
        "part2/7_1_3_20170104234936774.jpg": (7, "female"),
    }
    labels = read_labels(folder_of(tmp_path, *expected), gender=True)
    assert {label.path: (label.age, label.gender) for label in labels} == {
        tmp_path / name: values for name, values in expected.items()
    }
    rows = read_label_rows(tmp_path)
    assert ("gender" in rows, "subject" in rows) == (True, False)
    assert repr(read_labels(rows)) == repr(read_labels(tmp_path))  # NaN equals nothing


def test_fgnets_names_give_age_and_subject(tmp_path):
    labels = read_labels(folder_of(tmp_path, "001A02.JPG", "001A43b.JPG", "080a00.jpg"))
    assert [(row.subject, row.age) for row in labels] == [("001", 2), ("001", 43), ("080", 0)]
    with pytest.raises(ValueError, match=r"2020_1_5_party\.jpg is named neither"):
        read_labels(folder_of(tmp_path, "2020_1_5_party.jpg"))
