# Every parameter is described in docs/nodes.md, and the set-up in docs/cameras.md.
/**/tracker:
  ros__parameters:
    # Empty: the calibration comes from left/camera_info and right/camera_info.
    left_calibration: ""
    right_calibration: ""
    rectified: false
    input: auto  # or images, compressed, pixels

    # Colours, "#rrggbb" or "aruco:ID". The first is published on `marker`.
    markers: [green]
    marker_diameter: 0.0

    # Empty: points stay in the left optical frame. `esgp calibrate robot` finds the transform.
    frame: ""
    # transform: [0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0]
