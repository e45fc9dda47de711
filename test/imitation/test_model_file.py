import io
import json
import pickle
import zipfile

import numpy as np
import pytest
from support.motions import arc, arcs, touching

from esgp_ros import EsgpError, Skill
from esgp_ros.imitation.file import archive

PREFIX = arc(100)[:12]
WEIGHTS, SCALE = "model/readout/future_weights.npy", "normalization/scale.npy"


@pytest.fixture(scope="module")
def skill():
    return Skill.learn(arcs(4), seed=3)


def with_member(skill, name, content):
    return archive.pack(archive.unpack(skill.to_bytes()) | {name: content})


def with_header(skill, **changes):
    header = json.loads(archive.unpack(skill.to_bytes())["skill.json"]) | changes
    return with_member(skill, "skill.json", json.dumps(header).encode())


def npy(array):
    buffer = io.BytesIO()
    np.save(buffer, array)
    return buffer.getvalue()


def test_a_loaded_skill_is_the_saved_one(skill, tmp_path):
    skill.save(tmp_path / "reach.esgp")
    loaded = Skill.load(tmp_path / "reach.esgp")
    np.testing.assert_array_equal(loaded.forecast(PREFIX).samples, skill.forecast(PREFIX).samples)
    assert (loaded.report, loaded.settings) == (skill.report, skill.settings)
    assert loaded.to_bytes() == skill.to_bytes()


def test_loading_learns_nothing(skill, monkeypatch):
    data = skill.to_bytes()
    monkeypatch.delattr("esgp_ros.model.readout.train")
    loaded = Skill.from_bytes(data)
    np.testing.assert_array_equal(loaded.plan(PREFIX).points, skill.plan(PREFIX).points)


def test_numpy_alone_can_read_it(skill):
    with np.load(io.BytesIO(skill.to_bytes())) as arrays:
        np.testing.assert_array_equal(arrays["demonstrations/2/points"], arc(2))
        assert arrays["model/features/weights"].shape == (48, 48)


def test_a_latent_input_is_saved():
    skill = Skill.learn(map(touching, range(5)), latent_input=True)
    assert "model/features/latent_map/projection.npy" in archive.unpack(skill.to_bytes())
    prefix, loaded = touching(9)[:12], Skill.from_bytes(skill.to_bytes())
    np.testing.assert_allclose(loaded.forecast(prefix).mean, skill.forecast(prefix).mean)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda skill: skill.to_bytes()[:-100], "cut short"),
        (lambda skill: b"", "not a model"),
        (lambda skill: pickle.dumps({"a": 1}), "not a model"),
        (lambda skill: archive.pack({"notes.txt": b""}), "has no skill.json"),
        (lambda skill: with_header(skill, format_version=99), "version 99.*install a newer"),
        (lambda skill: with_header(skill, model={}), "damaged"),
        (lambda skill: with_header(skill, demonstrations=[]), "damaged"),
        (lambda skill: with_member(skill, "calibration/scales.npy", npy(-np.ones(3))), "damaged"),
        (lambda skill: with_member(skill, "skill.json", b"[" * 100_000), "damaged"),
        (lambda skill: with_member(skill, WEIGHTS, npy(np.ones((3, 3)))), "damaged"),
        (lambda skill: with_member(skill, WEIGHTS, npy([{}])), "damaged"),
        (lambda skill: with_member(skill, SCALE, npy(np.zeros(3))), "damaged"),
        (lambda skill: with_member(skill, SCALE, npy([np.nan] * 3)), "NaN"),
    ],
)
def test_a_bad_file_gives_one_clear_error(skill, tmp_path, spoil, message):
    (tmp_path / "bad.esgp").write_bytes(spoil(skill))
    with pytest.raises(EsgpError, match=f"cannot load .*bad.esgp: .*{message}"):
        Skill.load(tmp_path / "bad.esgp")


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(EsgpError, match=r"gone\.esgp: No such file"):
        Skill.load(tmp_path / "gone.esgp")


def test_a_zip_that_inflates_past_the_limit_is_refused():
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as bomb:
        bomb.writestr("skill.json", bytes(archive.MAX_BYTES + 1))
    with pytest.raises(EsgpError, match="over 256 MiB"):
        Skill.from_bytes(buffer.getvalue())


def test_damage_to_any_member_is_refused_or_harmless(skill):
    rng, refused = np.random.default_rng(0), 0
    for name, content in archive.unpack(skill.to_bytes()).items():
        for _ in range(1 + 3 * (name == "skill.json")):
            spoiled = bytearray(content)
            spoiled[rng.integers(len(content) if name == "skill.json" else 128)] = rng.integers(128)
            try:
                loaded = Skill.from_bytes(with_member(skill, name, bytes(spoiled)))
            except EsgpError:
                refused += 1
            else:
                assert np.isfinite(loaded.forecast(PREFIX).mean).all()
    assert refused > 15
