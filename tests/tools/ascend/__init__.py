"""An imitation of an Ascend run, for generate_msprof.py."""
