def walk_report(simulation, gait, rehearsal):
    return simulation.take([], {})
