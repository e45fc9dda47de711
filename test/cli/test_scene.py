"""The commands, for a skill that follows objects."""

import io
import json

import numpy as np
import pytest
from support.tables import layout, write_carries

from esgp_ros import Box, Cylinder, Sphere
from esgp_ros.cli.main import main

NEW = layout(20)
PLACES = [word for name in NEW for word in ("--object", name, *map(str, NEW[name]))]


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scene")
    model, taught = str(folder / "carry.esgp"), write_carries(folder / "taught.csv", range(5))
    assert main(["learn", taught, "--objects", "cup,tray", "-o", model]) == 0
    return model, write_carries(folder / "new.csv", [20, 21]), taught


def path_of(capsys, *arguments):
    capsys.readouterr()
    assert main(arguments) == 0
    return np.loadtxt(io.StringIO(capsys.readouterr().out), delimiter=",", skiprows=1)[:, 1:4]


def miss(path, place):
    return np.linalg.norm(path - place, axis=1).min()


@pytest.mark.parametrize(
    ("words", "solid"),
    [
        ("sphere 0.45 0.05 0 0.04", Sphere([0.45, 0.05, 0], 0.04)),
        ("box 0.45 0.05 0 0 0 1 1 0.02 0.4 0.1", Box([0.45, 0.05, 0], [0.4, 0.02, 0.1])),
        ("cylinder 0.45 0.05 0 0.03 0.2", Cylinder([0.45, 0.05, 0], 0.03, 0.2)),
    ],
)
def test_plan_reaches_the_objects_round_an_obstacle(files, tmp_path, capsys, words, solid):
    assert solid.distance(path_of(capsys, "plan", files[0], *PLACES)).min() < 0.07
    flags = ["--obstacle", *words.split(), "--clearance", "0.07"]
    drawing = ["--plot", str(tmp_path / "plan.png")] * isinstance(solid, Box)
    path = path_of(capsys, "plan", files[0], *PLACES, *flags, *drawing)
    assert 0.07 <= solid.distance(path).min() < 0.1
    assert max(miss(path, place) for place in NEW.values()) < 0.005
    assert (tmp_path / "plan.png").exists() == bool(drawing)


def test_forecast_follows_the_takes_own_objects_unless_it_is_told(files, capsys):
    assert miss(path_of(capsys, "forecast", *files[:2])[-1:], NEW["tray"]) < 0.01
    told = ["--objects", "cup,tray", "--object", "tray", "0.5", "0.5", "0"]
    assert miss(path_of(capsys, "forecast", *files[:2], *told)[-1:], [0.5, 0.5, 0]) < 0.01


def test_evaluate_gives_each_take_its_own_objects(files, tmp_path, capsys):
    for inputs in ([*files[:2], "--report", str(tmp_path)], [files[2], "--objects", "cup,tray"]):
        capsys.readouterr()
        assert main(["evaluate", *inputs, "--json"]) == 0
        result = json.loads(capsys.readouterr().out)
        ours, line, _ = result["summary"][:3]
        assert max(ours["end_error"], line["end_error"], result["plan_error"]) < 0.01
    assert ">tray<" in (tmp_path / "index.html").read_text()


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (PLACES[:5], "say where they are: --object tray X Y Z"),
        ([*PLACES[:5], "--object", "tray", "400", "300", "0"], "'tray' is 499 m from"),
        ([*PLACES, *PLACES[:5]], "--object cup is given twice"),
        (["--object", "cup", "0.4,0.1,0"], "--object cup takes numbers"),
        (["--obstacle", "cone", "1"], "no shape 'cone'"),
        (["--obstacle", "box", "0", "0", "0", "1"], "X Y Z LENGTH WIDTH HEIGHT"),
    ],
)
def test_a_wrong_scene_is_one_line(files, capsys, flags, words):
    capsys.readouterr()
    assert main(["plan", files[0], *flags]) == 1
    [line] = capsys.readouterr().err.splitlines()
    assert words in line
