from esgp_ros.io.replay.flow import Backlog, Receipt, undiscovered
from esgp_ros.io.replay.player import Player
from esgp_ros.io.replay.playlist import Cue


def listener(topic, depth, received):
    return Receipt({topic: 1}, {}, {topic: depth}, {topic: received})


def test_a_connection_counts_once_both_of_its_ends_know_of_it():
    def missing(known_subscribers, known_publishers, own_count=0):
        receipts = {
            "/tracker": Receipt({}, {"/marker": known_subscribers}, {}, {}),
            "/scorer": Receipt({"/marker": known_publishers}, {}, {}, {}),
        }
        return undiscovered(receipts, lambda _: 0, lambda _: own_count)

    assert missing(1, 1) == ""
    assert missing(0, 1) == "/tracker to discover a subscriber on /marker"
    assert missing(1, 0) == "/scorer to discover a publisher of /marker"
    assert missing(1, 1, own_count=2) == "/tracker to discover a subscriber on /marker"


def test_the_fullest_queue_sets_the_room_until_its_node_leaves():
    backlog = Backlog({"/slow": listener("/a", 20, 7), "/quick": listener("/a", 100, 0)}, {"/a"})
    backlog.sent["/a"] = 12
    quick = {"/quick": listener("/a", 100, 12)}
    assert backlog.room({"/slow": listener("/a", 20, 7 + 5), **quick}, 100) == 3
    assert backlog.room({"/slow": listener("/a", 20, 7), **quick}, 100) == 0
    assert backlog.room(quick, 100) == 50
    assert backlog.waiting({"/slow": listener("/a", 20, 0), **quick}) == {}


def test_a_node_behind_the_tracker_is_waited_for_too():
    def receipts(generator, scorer):
        return {"/generator": listener("/m", 8, generator), "/scorer": listener("/m", 8, scorer)}

    assert Backlog(receipts(0, 0), {"/m"}).waiting(receipts(2, 5)) == {("/generator", "/m"): 3}


def test_with_no_room_the_clock_stands_still():
    player = Player([Cue(stamp * 10**9, b"") for stamp in (1, 2)], pause=1.0, loop=False)
    assert len(player.advance(0.9)) == 1
    assert (player.advance(0.5, most=0), player.clock) == ([], 1_900_000_000)
    assert len(player.advance(0.5)) == 1
