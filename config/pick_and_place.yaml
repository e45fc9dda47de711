# The five nodes of sim.launch.py, in the UR5e's scene; see docs/simulator.md.
/**/simulator:
  ros__parameters:
    supervise: true
    teachers: 3

/**/tracker:
  ros__parameters:
    use_sim_time: true
    # The left camera's pose, across the table from the arm.
    frame: base_link
    transform: [0.92, -0.1, 0.9, 0.69035, 0.69035, -0.15305, -0.15305]
    markers: ""
    objects: ["block=aruco:1", "tray=aruco:2"]

/**/learner:
  ros__parameters:
    use_sim_time: true
    source: pose
    gripper: finger_joint
    skill: pick_and_place
    objects: [block, tray]
    cut_by_rest: false
    train_after: 3

# Simulated time may crawl, so both watchdogs are slack. A real robot needs their defaults.
/**/generator:
  ros__parameters:
    use_sim_time: true
    stale_after: 30.0
    source: pose
    gripper: finger_joint
    objects: [block, tray]
    # The open gripper's half width, and a little.
    clearance: 0.08

/**/executor:
  ros__parameters:
    use_sim_time: true
    timeout: 30.0
    base_link: base_link
    tip_link: tcp
