"""The public data sets: read from ESGP_DATA_DIR, or downloaded once and checked by SHA-256."""

import csv
import os
import sys
from functools import cache
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

import pooch

from esgp_ros.errors import EsgpError

SERVER = "https://raw.githubusercontent.com"
_TIMEOUT = 30  # seconds

CREDITS = {
    "rail_lfd": 'Rana et al., Georgia Tech, "Benchmark for Skill Learning from Demonstration", '
    "2020. Terms: none are stated at the mirror.",
    "robotasks9": "RoboTasks9, by Auddy, Hollenstein, Saveriano, Rodriguez-Sanchez and Piater. "
    "Terms: MIT licence.",
    "cmu": "CMU Graphics Lab Motion Capture Database, mocap.cs.cmu.edu, funded by NSF EIA-0196217. "
    "Terms: free for research and in products; the data may not be resold.",
    "japanese_vowels": "Japanese Vowels, by Kudo, Toyama and Shimbo, UCI Machine Learning "
    "Repository. Terms: none are stated at the mirror.",
    "characters": "Character Trajectories, by B. Williams, Edinburgh, UCI Machine Learning "
    "Repository. Terms: none are stated at the mirror.",
    "baxter_handover": "Handovers to a Baxter, by the authors of the ipromps package. "
    "Terms: none are stated.",
    "footage": "Videos and photographs of balls, by the owners of the GitHub repositories "
    "chethan749/object_tracking, FlaviusPopescu/av2, IzhanAlam/Object-Tracking-With-Kalman-Filter, "
    "zlu6/cmput428_tracker, necrosskull/opencv_pendulum, leesuro/ROVI1project, "
    "sioux-technologies/pyjuggling and lucaoflaif/Kalman-Tennis-Ball-Tracker. "
    "Terms: see each repository; five state none.",
}


class RemoteFile(NamedTuple):
    repository: str
    commit: str
    path: str
    sha256: str

    @property
    def url(self) -> str:
        return f"{SERVER}/{self.repository}/{self.commit}/{quote(self.path)}"


def data_folder() -> Path:
    return Path(os.environ.get("ESGP_DATA_DIR") or pooch.os_cache("esgp_ros")).expanduser()


def data_file(name: str) -> Path:
    """The path of a file such as "rail_lfd/REACHING/1.mat", which is downloaded if it is absent."""
    if name not in sources():
        raise EsgpError(f"{name} is not a file of the data sets {', '.join(CREDITS)}")
    source = sources()[name]
    path = data_folder() / name
    _show_credit(name.partition("/")[0])
    if not path.is_file():
        _download(source, path)
    elif pooch.file_hash(path) != source.sha256:
        raise EsgpError(f"{path} differs from the published file; delete it to download it again")
    return path


@cache
def sources() -> dict[str, RemoteFile]:
    with Path(__file__).with_suffix(".tsv").open(encoding="utf-8", newline="") as table:
        return {row.pop("file"): RemoteFile(**row) for row in csv.DictReader(table, delimiter="\t")}


@cache
def _show_credit(data_set: str) -> None:
    """Cached, so that each is shown once."""
    print(f"Data: {CREDITS[data_set]}", file=sys.stderr)


def _download(source: RemoteFile, path: Path) -> None:
    downloader = pooch.HTTPDownloader(timeout=_TIMEOUT)
    cure = f"fetch {source.url} and save it as {path}, or set ESGP_DATA_DIR to a folder that has it"
    try:
        pooch.retrieve(source.url, source.sha256, path.name, path.parent, downloader=downloader)
    except ValueError as error:
        raise EsgpError(f"the download of {path.name} has the wrong checksum; {cure}") from error
    except OSError as error:
        raise EsgpError(f"cannot download {path.name} ({type(error).__name__}); {cure}") from error
