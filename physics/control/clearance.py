import numpy as np


def obstacle_rise(ground, body, line, holds, pitch):
    return 0.0
