#!/usr/bin/env bash
# Install the committed package by each route that a user may take, and run its main job from
# outside the checkout. Name routes to check only those.
set -euo pipefail

repository=$(git -C "$(dirname "$0")" rev-parse --show-toplevel)
work=$(mktemp --directory)
trap 'rm -rf "$work"' EXIT
export ROS_AUTOMATIC_DISCOVERY_RANGE=LOCALHOST
unset PYTHONPATH

enter_environment() {
    "${1:-python3}" -m venv environment
    # shellcheck source=/dev/null
    source environment/bin/activate
}

install() {
    pip install --quiet --no-compile "$@"
}

run_offline() {
    esgp learn "$work/source/examples/reaches.csv" -o reach.esgp
    esgp inspect reach.esgp
    esgp forecast reach.esgp "$work/source/examples/new_reach.csv" >forecast.csv
    test "$(wc --lines <forecast.csv)" -gt 20
    esgp evaluate reach.esgp "$work/source/examples/new_reach.csv" --max-rmse 0.05 --report report
}

# `ros2 run` and `ros2 launch` find the executables and the launch files under this prefix.
run_demo() {
    test -f "$1/share/esgp_ros/launch/demo.launch.py"
    "$1/lib/esgp_ros/esgp" demo --picture demo.png
    test -s demo.png
}

route_wheel() {
    enter_environment
    install build
    python -m build --outdir dist "$work/source" >build.log
    install "$(echo dist/*.whl)[ros]"
    run_demo environment
}

route_git() {
    enter_environment
    install "esgp_ros[ros] @ git+file://localhost$work/source"
    run_demo environment
}

route_colcon() {
    enter_environment
    # The dependencies stand in for an installed ROS; the package itself comes from colcon alone.
    install colcon-common-extensions "$work/source[ros,test]"
    pip uninstall --quiet --yes esgp_ros
    touch environment/COLCON_IGNORE
    git clone --quiet "$work/source" src/esgp_ros
    colcon build
    set +u
    # shellcheck source=/dev/null
    source install/setup.bash
    set -u
    run_demo install/esgp_ros
    # As on a user's machine, a test that lacks an extra or the data skips.
    env -u CI -u ESGP_DATA_DIR colcon test --pytest-args test/imitation test/live test/nodes/test_learner_node.py
    colcon test-result --verbose
}

route_offline() {
    enter_environment
    install "$work/source"
    run_offline
    if esgp demo 2>error.txt; then return 1; fi
    grep "needs rclpy" error.txt
}

route_oldest() {
    local python=${OLDEST_PYTHON:-python3.10}
    export PYENV_VERSION=3.10
    if ! "$python" --version 2>/dev/null; then
        echo "skipped: $python is not installed"
        return
    fi
    enter_environment "$python"
    install "$work/source[test]" --requirement "$work/source/scripts/oldest.txt"
    # Ubuntu's OpenCV has the contrib modules, and before 4.7 ArUco is one of them.
    install --no-deps opencv-contrib-python-headless==4.5.4.60
    run_offline
    run_demo environment
    cp --recursive "$work/source/test" "$work/source/pyproject.toml" .
    env -u CI pytest --quiet test/imitation test/live test/vision test/core test/io
}

git clone --quiet "$repository" "$work/source"
[ $# -gt 0 ] || set -- wheel git colcon offline oldest
for route in "$@"; do
    echo "== $route"
    mkdir "$work/$route"
    (
        cd "$work/$route"
        "route_$route"
    )
    rm -rf "${work:?}/$route"
done
