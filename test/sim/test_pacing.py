from esgp_ros.sim.pacing import PATIENCE_SECONDS, Pacer


def test_only_nodes_that_have_answered_before_are_waited_for():
    pacer = Pacer(steady_clock=lambda: 0.0)
    pacer.excuse("tracker", 0)
    assert not pacer.must_wait(1)
    pacer.hear("tracker", 1)
    pacer.hear("executor", 1)
    pacer.hear("executor", 2)
    assert pacer.must_wait(2)
    pacer.excuse("tracker", 2)
    assert not pacer.must_wait(2)


def test_a_node_that_has_gone_holds_up_one_frame_only_until_it_answers_however_late():
    now = [0.0]
    pacer = Pacer(steady_clock=lambda: now[0])
    pacer.hear("executor", 1)
    assert pacer.must_wait(2)
    now[0] += PATIENCE_SECONDS + 0.1
    assert not pacer.must_wait(2)
    assert not pacer.must_wait(3)
    pacer.hear("executor", 2)
    assert pacer.must_wait(4)
    pacer.hear("executor", 4)
    pacer.hear("executor", 3)
    assert not pacer.must_wait(4)


def test_a_required_node_is_waited_for_from_the_first_frame_and_never_given_up():
    now = [0.0]
    pacer = Pacer(["tracker"], lambda: now[0])
    for frame in (1, 2):
        assert pacer.must_wait(frame)
        now[0] += PATIENCE_SECONDS + 0.1
        assert not pacer.must_wait(frame)
