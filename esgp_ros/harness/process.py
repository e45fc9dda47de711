"""The package's installed programs, run as child processes."""

import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from esgp_ros.errors import EsgpError


def esgp_command(*arguments: str) -> list[str]:
    """The installed `esgp`, with these arguments."""
    folders = [Path(sys.argv[0]).parent, Path(sys.executable).parent, os.environ.get("PATH", "")]
    command = shutil.which("esgp", path=os.pathsep.join(map(str, folders)))
    if command is None:
        raise EsgpError("the package's program is not installed; run: pip install .")
    return [str(Path(command).absolute()), *arguments]


class NodeProcess:
    """A running program, whose output goes to a file."""

    def __init__(self, command: Sequence[str], log: Path, environment: Mapping[str, str]) -> None:
        self.name = log.stem
        self._log = log
        with log.open("wb") as output:
            self.process = subprocess.Popen(
                command, stdout=output, stderr=subprocess.STDOUT, env=environment, cwd=log.parent
            )

    @property
    def output(self) -> str:
        return self._log.read_text(errors="replace")

    def stop(self, how: signal.Signals = signal.SIGINT) -> int:
        """End it, by force if it lingers, and return its exit code."""
        self.process.send_signal(how)
        try:
            return self.process.wait(20)
        except subprocess.TimeoutExpired:
            self.process.kill()
            return self.process.wait()
