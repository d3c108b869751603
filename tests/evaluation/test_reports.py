import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy import stats

from faceage_core.evaluation import comparison
from faceage_core.evaluation.intervals import mean_with_interval


@pytest.fixture
def table(tmp_path, monkeypatch, wrinkled):
    monkeypatch.chdir(tmp_path)
    for index, face in enumerate(wrinkled[0][:60]):
        Image.fromarray(face).save(f"{index}.png")
    rows = np.arange(60)
    columns = {
        "path": [f"{row}.png" for row in rows],
        "age": wrinkled[1][:60],
        "subject": rows // 2,
    }
    table = pd.DataFrame(columns | {"Site": np.where(rows % 2, "north", "=south")})
    table[:40].to_csv("train.csv", index=False)
    table.to_csv("all.csv", index=False)
    return table


def test_intervals_are_the_usual_ones_for_strangers_and_widen_for_repeated_people():
    values = np.random.default_rng(0).normal(5, 2, 30)
    expected = stats.ttest_1samp(values, 0).confidence_interval()
    assert mean_with_interval(values, range(30))[1:] == pytest.approx(expected)
    assert mean_with_interval(np.tile(values, 9), np.tile(range(30), 9))[1:] == pytest.approx(
        expected
    )
    assert mean_with_interval(np.ones(200), range(200), is_share=True)[1:] == pytest.approx(
        stats.binomtest(200, 200).proportion_ci(method="wilson"), abs=1e-3
    )


def test_predictions_groups_the_worst_errors_and_the_models_own_rows(faceage, table):
    faceage("train train.csv --aligned --method lbp -o m")
    line = "evaluate all.csv --aligned --model m -o p.csv --by site --by age --worst w.png --json"
    _, output, messages = faceage(line)
    report, predictions = json.loads(output), pd.read_csv("p.csv")
    assert (report["trained_on"], "trained on 40 of these 60" in messages) == (40, True)
    errors = predictions["predicted_age"] - table["age"]
    assert predictions["error"].to_numpy() == pytest.approx(errors, abs=1e-4)
    assert predictions["site"][0] == "'=south"
    south, north = report["by"]["site"]
    assert (south["value"], south["n"]) == ("=south", 30)
    assert north["mae_low"] < north["mae"] == pytest.approx(errors[1::2].abs().mean(), abs=1e-4)
    assert [group["n"] for group in report["by"]["age"]] == pytest.approx([12] * 5, abs=2)
    assert Path("w.png").stat().st_size > 50_000
    assert "north" in faceage("evaluate all.csv --aligned --model m --by Site")[1]
    assert "no column named camera" in faceage("evaluate all.csv --model m --by camera")[2]


def test_methods_are_compared_on_folds_that_share_no_subject(faceage, table, monkeypatch):
    def spy(name):
        original, people[name] = getattr(comparison, name), []

        def call(model, samples):
            people[name].append({label.subject for label in samples.labels})
            return original(model, samples)

        monkeypatch.setattr(comparison, name, call)

    people = {}
    spy("fit_model")
    spy("score_samples")
    line = "compare all.csv --aligned --method lbp --method bif --folds 3 -o c.csv --plot c.png"
    status, output, _ = faceage(line)
    assert (status, len(people["fit_model"])) == (0, 6)
    assert people["score_samples"][:3] == people["score_samples"][3:]
    for learned, scored in zip(*people.values(), strict=True):
        assert (learned & scored, len(learned | scored)) == (set(), 30)
    results = pd.read_csv("c.csv")
    assert results["difference"].to_numpy() == pytest.approx(
        results["mean"] - results["mean"].min(), abs=1e-4
    )
    assert f"{results['mean'][1]:.2f}" in output
    assert "one job" in faceage("compare all.csv --method lbp --method pose")[2]
