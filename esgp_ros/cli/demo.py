"""`esgp demo`: the node graph on simulated cameras, with its error and a picture."""

import argparse
import tempfile
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from esgp_ros.cli.flags import add_flags, read_flags
from esgp_ros.errors import EsgpError
from esgp_ros.files import write_atomically
from esgp_ros.settings import Settings, setting


@dataclass(frozen=True)
class DemoSettings(Settings):
    picture: str = setting("demo.png", "the PNG file to write")
    seed: int = setting(0, "draws the simulated people and the cameras' noise", minimum=0)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_flags(parser, DemoSettings)


def run(arguments: argparse.Namespace) -> None:
    settings = read_flags(arguments, DemoSettings)
    if find_spec("rclpy") is None:
        raise EsgpError("the demo needs rclpy: source ROS 2, or run: pip install '.[ros]'")
    from esgp_ros.evaluation.metrics import score
    from esgp_ros.harness.demo import run_demo
    from esgp_ros.harness.demo_picture import draw

    with tempfile.TemporaryDirectory(prefix="esgp-demo-") as folder:
        outcome = run_demo(Path(folder), settings.seed, lambda line: print(line, flush=True))
    scores = score(outcome.mean, outcome.covariance, outcome.truth)
    summary = (
        f"RMSE {100 * scores['rmse']:.1f} cm, end error {100 * scores['end_error']:.1f} cm, "
        f"{scores['coverage_95']:.0%} of the true path inside the 95% band"
    )
    print(f"Forecast from three points: {summary}.")
    write_atomically(settings.picture, draw(outcome, summary))
    print(f"Picture: {Path(settings.picture).absolute()}")
