"""The entry point of `esgp`: picks the subcommand, and turns expected failures into one line."""

import os
import sys
import warnings
from collections.abc import Sequence

from esgp_ros.cli.dispatch import dispatch
from esgp_ros.errors import EsgpError, EsgpWarning

COMMANDS = {
    "demo": ("esgp_ros.cli.demo", "run the whole node graph on simulated cameras"),
    "learn": ("esgp_ros.cli.learn", "learn a skill from demonstrations"),
    "teach": ("esgp_ros.cli.teach", "add demonstrations to a saved skill, or remove some"),
    "forecast": ("esgp_ros.cli.forecast", "finish a motion from its first points"),
    "run": ("esgp_ros.cli.run", "have the arm play skills, one after another"),
    "node": ("esgp_ros.cli.node", "start one ROS node, as `ros2 run` does"),
    "plan": ("esgp_ros.cli.plan", "give the whole motion that a robot would make"),
    "evaluate": ("esgp_ros.cli.evaluate", "score forecasts against recorded motions"),
    "inspect": ("esgp_ros.cli.inspect", "say what a model, table or bag holds"),
    "calibrate": ("esgp_ros.cli.calibrate", "calibrate the cameras, or place them on the robot"),
    "sim": ("esgp_ros.cli.sim", "teach a simulated iCub or UR5e, and watch it work"),
    "bench": ("esgp_ros.cli.bench", "run a benchmark"),
}


def main(argv: Sequence[str] | None = None) -> int:
    with warnings.catch_warnings():
        warnings.simplefilter("always", EsgpWarning)
        warnings.showwarning = _show_warning
        try:
            return dispatch("esgp", COMMANDS, sys.argv[1:] if argv is None else argv)
        except BrokenPipeError:
            # The reader, such as `head`, has seen enough. Python would flush stdout again at exit.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return 1
        except (EsgpError, OSError) as error:
            print(f"esgp: {_one_line(error)}", file=sys.stderr)
            return 1
        except KeyboardInterrupt:
            return 130


def _show_warning(message: Warning | str, *_: object, **__: object) -> None:
    print(f"esgp: warning: {_one_line(message)}", file=sys.stderr)


def _one_line(message: object) -> str:
    return " ".join(str(message).splitlines())
