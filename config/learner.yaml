# Every parameter is described in docs/teaching.md.
/**/learner:
  ros__parameters:
    source: marker  # or marker/pose, markers, pose, joint_states
    rate: 20.0
    rhythmic: false
    latent_input: false

    # A take runs from a rest to the way back, or to a long rest. ~/start and ~/stop override this.
    cut_by_rest: true
    rest_radius: 0.012
    rest_time: 0.8
    min_travel: 0.04
    max_pause: 3.0
    # False if every motion is a take, the way back to the start too.
    skip_returns: true
