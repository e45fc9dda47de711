# Every parameter is described in docs/nodes.md.
/**/generator:
  ros__parameters:
    source: marker  # or marker/pose, markers, pose, joint_states
    mode: auto  # or follow, complete, on_request
    warm_up: 3
    wait_for_motion: false
    stale_after: 0.5

    # These can be changed while a motion is under way.
    speed: 1.0
    horizon: 0.0
