import csv
import json
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from esgp_ros import Skill, read_demonstrations
from esgp_ros.cli.main import main

TIMES = np.arange(30) / 20


def reach(height, side=1):
    progress = (1 - np.cos(np.linspace(0, np.pi, len(TIMES)))) / 2
    return np.column_stack([progress / 2, side * progress / 4, height * np.sin(np.pi * progress)])


def write(path, motions, columns=("x", "y", "z")):
    with Path(path).open("w", newline="", encoding="utf-8") as file:
        rows = csv.writer(file)
        rows.writerow(["demo", "time", *columns])
        for name, points in motions.items():
            rows.writerows([name, step / 20, *point] for step, point in enumerate(points))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("evaluate")
    write(folder / "new.csv", {"low": reach(0.105), "high": reach(0.125)})
    for name, side in (("left", 1), ("right", -1)):
        write(folder / f"{name}.csv", {h: reach(h / 100, side) for h in (10, 11, 12, 13)})
        skill = Skill.learn(read_demonstrations(folder / f"{name}.csv"))
        skill.save(folder / "skills" / f"{name}.esgp")
    return folder


@pytest.fixture(autouse=True)
def in_folder(folder, monkeypatch):
    monkeypatch.chdir(folder)


@pytest.fixture
def evaluate(capsys):
    def run(*arguments):
        assert main(["evaluate", *arguments, "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    return run


def means(result, prefix, method="esgp"):
    (row,) = (r for r in result["summary"] if (r["prefix"], r["method"]) == (prefix, method))
    return row


def test_the_scores_are_those_of_the_librarys_own_forecast(evaluate):
    result = evaluate("skills/left.esgp", "new.csv")
    skill, errors = Skill.load("skills/left.esgp"), []
    for motion in (reach(0.105), reach(0.125)):
        mean = skill.forecast(motion[:15]).mean
        mean = np.vstack([mean, np.tile(mean[-1], (15, 1))])[:15]
        errors.append(np.sqrt(np.sum((mean - motion[15:]) ** 2) / 15))
    assert means(result, "50%")["rmse"] == pytest.approx(np.mean(errors), rel=1e-4)
    rivals = [means(result, "3", name)["rmse"] for name in ("esgp", "straight-line", "hold-still")]
    assert rivals == sorted(rivals)
    assert [episode["name"] for episode in result["episodes"]] == ["new.csv#low", "new.csv#high"]
    assert result["unit"] == "m"
    assert 0 < result["latency_ms"]["median"] <= result["latency_ms"]["p99"]


def test_columns_are_matched_by_name_and_a_model_may_have_any_suffix(evaluate):
    motions = {"low": reach(0.105)[:, ::-1], "high": reach(0.125)[:, ::-1]}
    write("zyx.csv", motions, ("z", "y", "x"))
    Path("model.bin").write_bytes(Path("skills/left.esgp").read_bytes())
    expected = evaluate("skills/left.esgp", "new.csv")["summary"]
    assert evaluate("model.bin", "zyx.csv")["summary"] == expected


def test_a_library_names_the_skill_that_it_followed(evaluate):
    write("both.csv", {"a": reach(0.115), "b": reach(0.115, -1)})
    episodes = evaluate("skills", "both.csv", "--observe", "5")["episodes"]
    assert [episode["forecasts"][-1]["skill"] for episode in episodes] == ["left", "right"]
    assert episodes[0]["forecasts"][0]["shown"] == 5


def test_a_left_out_motion_is_not_taught(evaluate):
    write("odd.csv", {1: reach(0.1), 2: reach(0.11), 3: reach(0.12), "odd": reach(0.1, -1)})
    result = evaluate("odd.csv")
    assert result["model"] is None
    assert result["episodes"][-1]["forecasts"][0]["end_error"] > 0.3


def test_poses_get_an_orientation_error_whatever_their_signs(evaluate):
    def pose(height):
        turns = Rotation.from_rotvec(reach(height)[:, :1] * [0, 0, 2 + height]).as_quat()
        return np.hstack([reach(height), turns * (-1) ** np.arange(len(TIMES))[:, None]])

    write(
        "poses.csv", {h: pose(h / 10) for h in (1, 2, 3)}, ["x", "y", "z", "qx", "qy", "qz", "qw"]
    )
    result = evaluate("poses.csv", "--report", "poses")
    assert means(result, "3")["orientation_error"] < 0.2
    assert means(result, "3", "hold-still")["orientation_error"] > 0.5
    assert "orientation error (rad)" in Path("poses/index.html").read_text("utf-8")


def test_a_rhythmic_skill_is_scored_with_no_end_to_head_for(evaluate):
    angles = np.arange(100) * np.pi / 10
    circle = np.column_stack([np.cos(angles), np.sin(angles), 0 * angles])
    write("wipe.csv", {size: circle * size for size in (0.1, 0.102, 0.104)})
    result = evaluate("wipe.csv", "--rhythmic")
    assert {row["method"] for row in result["summary"]} == {"esgp", "hold-still"}
    assert means(result, "25%")["rmse"] < means(result, "25%", "hold-still")["rmse"] / 2


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        (["--max-rmse", "1", "--min-coverage", "0", "--max-latency", "1e9"], ""),
        (["--max-rmse", "0"], "above --max-rmse 0"),
        (["--max-dtw", "0.01"], "above --max-dtw"),
        (["--max-end-error", "0.01"], "above --max-end-error"),
        (["--min-coverage", "0.9"], "below --min-coverage"),
        (["--max-unfamiliar", "0.1"], "above --max-unfamiliar"),
        (["--max-latency", "0"], "above --max-latency"),
    ],
)
def test_thresholds_set_the_exit_code_and_the_results_are_still_written(flags, complaint, capsys):
    write("far.csv", {"far": reach(0.5, -1) + 0.2})
    code = main(["evaluate", "skills/left.esgp", "far.csv", "--json", "out.json", *flags])
    printed = capsys.readouterr()
    assert code == len(json.loads(Path("out.json").read_text())["failures"]) == bool(complaint)
    assert complaint in printed.err
    assert "straight-line" in printed.out


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["skills/left.esgp"], "name the recordings"),
        (["missing.esgp", "new.csv"], "missing.esgp"),
        (["one.csv"], "at least 2 demonstrations"),
        (["skills/left.esgp", "flat.csv"], "flat.csv#1: 3 channels are needed"),
        (["skills/left.esgp", "new.csv", "--observe", "30"], "the longest motion has 30"),
        (["skills/left.esgp", "new.csv", "--observe", "2"], "at least 3 points"),
        (["skills/left.esgp", "new.csv", "--rate", "50"], "--rate cannot change a learned model"),
        (["skills/left.esgp", "new.csv", "--max-rmse", "nan"], "it must be 0 or more"),
        (["skills/left.esgp", "new.csv", "--min-coverage", "95"], "from 0 to 1"),
        (["skills/left.esgp", "new.csv", "--max-orientation-error", "1"], "cannot be checked"),
        (["--json", "skills/left.esgp", "new.csv"], "would overwrite"),
    ],
)
def test_a_mistake_gets_one_line_that_names_it(arguments, cause, capsys):
    write("one.csv", {1: reach(0.1)})
    write("flat.csv", {1: reach(0.1)[:, :2]}, ("x", "y"))
    assert main(["evaluate", *arguments]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line


def test_motions_that_are_too_short_or_were_taught_get_a_warning(capsys):
    write("short.csv", {"stub": reach(0.1)[:3]})
    assert main(["evaluate", "skills/left.esgp", "left.csv", "short.csv"]) == 0
    printed = capsys.readouterr()
    assert "on 4 motions" in printed.out
    assert "short.csv#stub is not scored" in printed.err
    assert "was taught 4 of these" in printed.err


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.text = [], [], []
        self.feed(Path(path).read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name.endswith(("src", "href"))]

    def handle_data(self, data):
        self.text.append(data)


def test_the_report_stands_alone_and_the_users_names_stay_text():
    motion, channels = "<script>alert(1)</script>", ["<img src=a onerror=b>", r"$\oops$ 手首"]
    write("a&b.csv", {motion: reach(0.1)[:, ::2], "plain": reach(0.12)[:, ::2]}, channels)
    assert main(["evaluate", "a&b.csv", "--report", "named", "--max-rmse", "0"]) == 1
    assert [file.name for file in Path("named").iterdir()] == ["index.html"]
    page = Page("named/index.html")
    assert not {"script", "img", "link"} & set(page.tags)
    assert all(link.startswith("#") for link in page.links)
    assert page.tags.count("svg") == 3
    assert {f"a&b.csv#{motion}", *channels, "Calibration"} <= set(page.text)
    assert any(text.startswith("Failed: rmse") for text in page.text)
