# The five nodes of sim.launch.py, in the iCub's reaches; see docs/simulator.md.
/**/simulator:
  ros__parameters:
    supervise: true

/**/tracker:
  ros__parameters:
    use_sim_time: true
    # The left eye's pose, with the head bent to the table.
    frame: root_link
    transform: [-0.0918, -0.034, 0.3088, -0.60816, -0.60816, 0.36075, 0.36075]
    objects: [ball=yellow]

/**/learner:
  ros__parameters:
    use_sim_time: true
    skill: reach
    objects: [ball]
    train_after: 5

# Simulated time may crawl, so both watchdogs are slack. A real robot needs their defaults.
/**/generator:
  ros__parameters:
    use_sim_time: true
    stale_after: 30.0
    objects: [ball]

/**/executor:
  ros__parameters:
    use_sim_time: true
    timeout: 30.0

    base_link: root_link
    tip_link: l_hand_dh_frame
    # The chain also has the torso's joints, which stay where they are.
    joints: [l_shoulder_pitch, l_shoulder_roll, l_shoulder_yaw, l_elbow,
             l_wrist_prosup, l_wrist_pitch, l_wrist_yaw]

    # The iCub is the size of a small child, and sits on the other side of the table.
    scale: 0.6
    rotation: [0.0, 0.0, 3.14159]
    translation: [-0.61, -0.13, 0.025]

    max_speed: 0.5
    max_joint_speed: 2.0
    max_joint_acceleration: 10.0
    workspace_min: [-0.38, -0.34, 0.03]
    workspace_max: [-0.12, 0.04, 0.25]
