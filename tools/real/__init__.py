"""The parts of tools/real_models.py."""
