"""Turns graphs with known sizes into fused loop programs, for any device."""
