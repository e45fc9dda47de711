#!/usr/bin/env bash
# Install the committed package by each route that a user may take, and run its main job from
# outside the checkout. Name routes to check only those.
set -euo pipefail

# The first four share one environment. Each asks for no less than the one before.
routes=(offline wheel git colcon oldest manipulation)

repository=$(git -C "$(dirname "$0")" rev-parse --show-toplevel)
work=$(mktemp --directory)
trap 'rm -rf "$work"' EXIT
examples=$work/source/examples
export ROS_AUTOMATIC_DISCOVERY_RANGE=LOCALHOST ROS_DOMAIN_ID=101
export OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1
# As on a user's machine, a test that lacks an extra skips.
unset PYTHONPATH CI
# Only what is imported gets compiled, and only once.
unset PYTHONDONTWRITEBYTECODE

enter_environment() {
    [ -d "$work/env-$1" ] || "${2:-python3}" -m venv "$work/env-$1"
    # shellcheck source=/dev/null
    source "$work/env-$1/bin/activate"
    if [ -f "$VIRTUAL_ENV/bin/esgp" ]; then pip uninstall --quiet --yes esgp_ros; fi
}

install() {
    pip install --quiet --no-compile "$@"
}

run_offline() {
    esgp learn "$examples/reaches.csv" -o reach.esgp
    esgp inspect reach.esgp
    esgp forecast reach.esgp "$examples/new_reach.csv" >forecast.csv
    test "$(wc --lines <forecast.csv)" -gt 20
    esgp plan reach.esgp --plot plan.png >plan.csv
    esgp evaluate reach.esgp "$examples/new_reach.csv" --max-rmse 0.05 --report report
}

run_demo() {
    esgp demo --picture demo.png
    test -s demo.png
}

# `ros2 run` and `ros2 launch` find the programs, launch files and parameters under the prefix $1.
run_replay() {
    test -f "$1/share/esgp_ros/launch/score.launch.py"
    test ! -e "$1/bin/tracker"
    local programs=$1/lib/esgp_ros generator replay
    local shared=(--ros-args --params-file "$1/share/esgp_ros/config/replay.yaml")
    local listening=("${shared[@]}" -p model:=replayed.esgp -p use_sim_time:=true)
    "$programs/esgp" learn "$examples/reaches.csv" -o replayed.esgp
    timeout 300 "$programs/generator" "${listening[@]}" &
    generator=$!
    timeout 300 "$programs/replay" "${shared[@]}" -p input:="$examples/new_reach.csv" \
        -p wait_for:=generator,scorer -p rate:=2 &
    replay=$!
    # It fails if there was no forecast to score.
    timeout 300 "$programs/scorer" "${listening[@]}"
    wait "$replay"
    kill "$generator"
    wait "$generator"
}

colcon_build() {
    git clone --quiet "$work/source" src/esgp_ros
    colcon build
    set +u
    # shellcheck source=/dev/null
    source install/setup.bash
    set -u
}

colcon_test() {
    colcon test --event-handlers console_direct+ --pytest-args --quiet "$@"
    colcon test-result --verbose
    python "$work/source/scripts/check_tests_ran.py" build/esgp_ros/pytest.xml
}

route_offline() {
    enter_environment shared
    install "$work/source"
    run_offline
    if esgp demo 2>error.txt; then return 1; fi
    grep "needs rclpy" error.txt
}

route_wheel() {
    enter_environment shared
    install build
    python -m build --outdir dist "$work/source" >build.log
    install "$(echo dist/*.whl)[ros]"
    run_demo
    run_replay "$VIRTUAL_ENV"
}

route_git() {
    enter_environment shared
    install "esgp_ros[ros] @ git+file://localhost$work/source"
    run_replay "$VIRTUAL_ENV"
}

route_colcon() {
    enter_environment shared
    # The dependencies stand in for an installed ROS; the package itself comes from colcon alone.
    install colcon-common-extensions "$work/source[ros,test]"
    pip uninstall --quiet --yes esgp_ros
    colcon_build
    run_replay install/esgp_ros
    colcon_test test/geometry test/sim test/nodes/test_launch.py -k "not hands_over"
}

# The README's colcon route, with the libraries that rosdep installs on Ubuntu 22.04.
route_oldest() {
    local python=${OLDEST_PYTHON:-python3.10}
    export PYENV_VERSION=3.10
    if ! "$python" --version 2>/dev/null; then
        echo "skipped: $python is not installed"
        return
    fi
    enter_environment oldest "$python"
    install colcon-common-extensions --requirement "$work/source/scripts/oldest.txt"
    colcon_build
    run_offline
    run_demo
    run_replay install/esgp_ros
    (cd src/esgp_ros && python -m pytest --quiet --collect-only >"$work/collected.txt") ||
        { cat "$work/collected.txt" && return 1; }
    install "numpy<2" ezc3d mcap rosbags zstandard h5py openpyxl pyarrow
    # For the UR5e on which the executor is tested.
    install airo-models
    colcon_test --numprocesses 2 --dist loadfile test/test_imports.py \
        test/{geometry,core,model,imitation,live,vision,execution,io,evaluation}
}

# Meta-World needs Python 3.11, and pins a MuJoCo that the tests' environment does not have.
route_manipulation() {
    enter_environment manipulation
    install "$work/source[manipulation]"
    esgp bench manipulation --quick --json success.json
    python - <<'PYTHON'
import json

shares = {row["method"]: row["value"] for row in json.load(open("success.json")) if row["metric"] == "mean"}
assert shares["esgp"] == 1 > shares["blind"], shares
PYTHON
}

for route in "$@"; do
    [[ " ${routes[*]} " == *" $route "* ]] || { echo "the routes are: ${routes[*]}" && exit 2; }
done
git clone --quiet "$repository" "$work/source"
for route in "${routes[@]}"; do
    [[ $# -eq 0 || " $* " == *" $route "* ]] || continue
    echo "== $route, after $SECONDS s"
    mkdir "$work/$route"
    (
        cd "$work/$route"
        "route_$route"
    )
done
echo "== passed, after $SECONDS s"
