"""The UR5e with a Robotiq 2F-85, which picks up a block and puts it in a tray."""
