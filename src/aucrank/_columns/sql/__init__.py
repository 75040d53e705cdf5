"""The parts from which the column kinds write their SQL."""
