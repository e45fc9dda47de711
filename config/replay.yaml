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
