"""Scenes that both bitray's path tracer and Mitsuba 3 can state, and the means to render them with each."""
