# Every parameter is described in docs/nodes.md, and the formats in docs/files.md.
/**/replay:
  ros__parameters:
    # For an input that does not say these itself.
    units: ""
    input_rate: 0.0

    # What to follow in a bag's stereo images, when no tracker node is running.
    markers: ""

    # Longer than the generator's max_gap, so that each demonstration is a motion of its own.
    pause: 2.0

# The launch files give this to every node that they start, so that a replay loses no message.
/**:
  ros__parameters:
    qos_overrides./marker.subscription.reliability: reliable
    qos_overrides./marker/pose.subscription.reliability: reliable
    qos_overrides./markers.subscription.reliability: reliable
    qos_overrides./pose.subscription.reliability: reliable
    qos_overrides./joint_states.subscription.reliability: reliable
    qos_overrides./left/camera_info.subscription.reliability: reliable
    qos_overrides./left/image_raw.subscription.reliability: reliable
    qos_overrides./left/image_raw/compressed.subscription.reliability: reliable
    qos_overrides./left/marker.subscription.reliability: reliable
    qos_overrides./right/camera_info.subscription.reliability: reliable
    qos_overrides./right/image_raw.subscription.reliability: reliable
    qos_overrides./right/image_raw/compressed.subscription.reliability: reliable
    qos_overrides./right/marker.subscription.reliability: reliable
    qos_overrides./left/image_raw.subscription.depth: 100
    qos_overrides./left/image_raw/compressed.subscription.depth: 100
    qos_overrides./right/image_raw.subscription.depth: 100
    qos_overrides./right/image_raw/compressed.subscription.depth: 100

# A recording is never the robot itself.
/**/generator:
  ros__parameters:
    mode: follow
