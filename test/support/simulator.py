"""What the simulator's tests need from the machine."""

from support.needs import need_modules, unavailable


def need_simulator():
    need_modules("mujoco", "icub_models", "airo_models", "PIL")
    try:
        from esgp_ros.sim.engine import mujoco

        mujoco.GLContext(1, 1).free()
    except Exception as error:  # Each OpenGL back end raises errors of its own.
        unavailable(f"MuJoCo cannot render here: {error}")
