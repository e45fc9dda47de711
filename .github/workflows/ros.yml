name: ROS 2

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  colcon:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        distro: [humble, jazzy, kilted]
    container: ros:${{ matrix.distro }}-ros-base
    defaults:
      run:
        shell: bash
    env:
      ROS_AUTOMATIC_DISCOVERY_RANGE: LOCALHOST
      PIP_BREAK_SYSTEM_PACKAGES: "1"
    steps:
      - uses: actions/checkout@v4
        with:
          path: src/esgp_ros
      - name: Install the dependencies
        run: |
          apt-get update
          apt-get install --yes python3-pip
          rosdep update --rosdistro "$ROS_DISTRO"
          rosdep install --from-paths src --ignore-src --yes
          # apt's OpenCV and SciPy are built against NumPy 1.
          pip install "numpy<2" ezc3d mcap rosbags zstandard h5py openpyxl pyarrow
      - name: Build, test and run the demo
        run: |
          # shellcheck source=/dev/null
          source "/opt/ros/$ROS_DISTRO/setup.bash"
          colcon build
          source install/setup.bash
          # Without CI set, a test that lacks the public data or an extra skips.
          env -u CI colcon test --event-handlers console_direct+
          colcon test-result --verbose
          python3 src/esgp_ros/scripts/check_tests_ran.py build/esgp_ros/pytest.xml
          ros2 launch esgp_ros demo.launch.py picture:=demo.png
          test -s demo.png
