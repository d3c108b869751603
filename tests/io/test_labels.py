import pytest

from faceage_core.io.labels import read_labels
from faceage_core.io.tables import read_table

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
        "path\tage\rx/é.jpg\t2.5\r\rb.jpg\t70\r",
    ],
)
def test_tables_as_people_save_them(read, tmp_path, text):
    rows = [(label.path, label.age) for label in read(text)]
    assert rows == [(tmp_path / "x/é.jpg", 2.5), (tmp_path / "b.jpg", 70)]


def test_eyes_are_read_only_when_wanted_and_blank_ages_are_kept(read):
    text = EYES.replace("_", " ").title() + "a.jpg,3,1,2,3,4\nb.jpg,,5,6,7,8\n"
    assert [(str(row.age), row.eyes) for row in read(text)] == [("3.0", None), ("nan", None)]
    assert read(text, eyes=True)[0].eyes == ((1, 2), (3, 4))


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
        ('path,age\n"a,2\nb,3', "unexpected end"),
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


def test_other_encodings_and_missing_eyes_get_advice(read):
    with pytest.raises(ValueError, match="UTF-8"):
        read("path,age\né,3", "cp1252")
    with pytest.raises(ValueError, match="no column named left_eye_x"):
        read("path,age\na,3", eyes=True)


def test_a_comma_that_may_mark_thousands_is_not_guessed(tmp_path):
    (tmp_path / "t.csv").write_text("x;y\n394;0,125\n1,204;1,204\n")
    table = read_table(tmp_path / "t.csv", ["x"])
    assert table.numbers("y") == [0.125, 1.204]
    with pytest.raises(ValueError, match="line 3: x is '1,204'"):
        table.numbers("x")
