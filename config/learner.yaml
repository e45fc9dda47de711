# Every parameter is described in docs/nodes.md.
/**/learner:
  ros__parameters:
    source: marker  # or marker/pose, markers, pose, joint_states
    rate: 20.0
    rhythmic: false
    latent_input: false

    # A demonstration runs from one rest to the next. ~/start and ~/stop override this.
    cut_by_rest: true
    rest_radius: 0.012
    rest_time: 0.8
    min_travel: 0.04
    # True if the hand goes back to the start in view of the cameras.
    skip_returns: false
