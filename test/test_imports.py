"""What an import loads and changes. Each runs in a new interpreter."""

import ast
import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

from support.needs import need_modules

from esgp_ros.nodes import NODES

ROOT = Path(__file__).parents[1]
# Those that rosdep cannot install with apt.
PIP_ONLY = {"ezc3d", "mcap", "rosbags", "zstandard", "mujoco", "icub_models", "airo_models"}
PIP_ONLY |= {"h5py", "openpyxl", "pyarrow"}
OF_THE_BENCHMARKS = {"gmr", "hmmlearn", "joblib", "movement_primitives", "pooch", "reservoirpy"}
OF_THE_BENCHMARKS |= {"sklearn", "threadpoolctl", "metaworld"}
ROSDEP_NAMES = {"cv2": "opencv", "PIL": "pil", "tf2_ros": "tf2_ros_py"}


def modules_after(code):
    program = f"""
import os, signal, sys
def state():
    return [*map(signal.getsignal, signal.valid_signals()), os.environ.get("OMP_NUM_THREADS")]
os.environ.pop("OMP_NUM_THREADS")
sys.argv[0], before = "tracker", state()
{code}
assert state() == before
print(*sys.modules)
"""
    run = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    return set(run.stdout.split())


def test_the_package_alone_loads_no_library():
    assert not modules_after("import esgp_ros") & {"numpy", "yaml", "rclpy"}


def test_a_skill_loads_no_reader_no_camera_and_no_ros():
    layers = ("io", "live", "vision", "execution", "nodes", "evaluation", "core.latent.continuous")
    unused = {"cv2", "matplotlib", "pandas", "rclpy", "yaml", "tqdm", "scipy.stats"}
    unused |= {f"esgp_ros.{layer}" for layer in layers}
    assert not modules_after("from esgp_ros import Skill") & unused


def test_the_nodes_load_only_what_rosdep_installs_and_no_harness():
    need_modules("rclpy")
    loaded = modules_after("import " + ", ".join(f"esgp_ros.nodes.{name}" for name in NODES))
    assert not loaded & (PIP_ONLY | OF_THE_BENCHMARKS | {"esgp_ros.harness", "esgp_ros.bench"})


def test_package_xml_declares_all_that_is_imported_or_launched():
    used = set()
    for file in [*ROOT.glob("esgp_ros/**/*.py"), *ROOT.glob("launch/*.py")]:
        for node in ast.walk(ast.parse(file.read_text("utf-8"))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                names = [node.module] if hasattr(node, "module") else [a.name for a in node.names]
                used |= {name.partition(".")[0] for name in names}
    used -= {"esgp_ros", *sys.stdlib_module_names, *PIP_ONLY, *OF_THE_BENCHMARKS}
    keys = ElementTree.parse(ROOT / "package.xml").findall("exec_depend")
    declared = {re.sub("^python3-", "", key.text) for key in keys}
    assert declared == {ROSDEP_NAMES.get(name, name) for name in used} | {"ros2launch", "rviz2"}


def test_ros2_run_has_a_program_for_each_node():
    wrappers = {file.name: file.read_text() for file in (ROOT / "scripts/wrappers").iterdir()}
    assert wrappers.keys() == {"esgp", *NODES}
    assert all(f" node {name} " in wrappers[name] for name in NODES)
