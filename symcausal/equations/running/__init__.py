"""Run the equations on given noise."""
