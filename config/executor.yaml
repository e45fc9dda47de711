# Every parameter is described in docs/robot.md. These limits are no certified safety function.
/**/executor:
  ros__parameters:
    urdf: ""  # empty: it comes from robot_description
    base_link: ""  # empty: the URDF's root
    tip_link: tool0

    # From the demonstrator's workspace to the robot's.
    frame: ""  # empty: forecasts must be in the base link
    mirror: false
    scale: 1.0
    rotation: [0.0, 0.0, 0.0]
    translation: [0.0, 0.0, 0.0]

    max_speed: 0.25
    max_joint_speed: 1.0
    max_joint_acceleration: 4.0
    # The tip keeps to the taught region, unless you set workspace_min and workspace_max.
    margin: 0.1
