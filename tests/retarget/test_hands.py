import numpy as np
import pytest

from surefoot.retarget.bake.hands import sprung


def test_a_wrists_spring_answers_a_step_as_a_damped_oscillator_does():
    rate, damping, interval = 15.0, 0.55, 1e-3
    times, ringing = (np.arange(1000) - 0.5).clip(0) * interval, rate * np.sqrt(1 - damping**2)
    left = np.exp(-damping * rate * times) * (
        np.cos(ringing * times) + damping * rate / ringing * np.sin(ringing * times)
    )
    assert sprung(2 + (times > 0)[:, None], rate, damping, interval)[:, 0] == pytest.approx(3 - left, abs=1e-3)
