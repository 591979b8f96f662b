"""Print a table of made-up readings from a water pump, each with the state that the pump was in."""

import random

chance = random.Random(1)
print("speed,vibration_mg,current_ma,bearing_c,pressure_bar,state")
for _ in range(4000):
    speed, load = chance.choice([("low", 0.6), ("medium", 1.0), ("high", 1.4)])
    state = chance.choices(["healthy", "worn_bearing", "running_dry", "blocked"], [7, 1, 1, 1])[0]
    vibration = chance.gauss(120 * load, 25) * {"worn_bearing": 1.9, "running_dry": 1.3}.get(state, 1)
    current = chance.gauss(900 * load, 70) * {"running_dry": 0.6, "blocked": 1.25}.get(state, 1)
    heat = chance.gauss(35 + 10 * load, 4) + {"worn_bearing": 14, "running_dry": 6}.get(state, 0)
    pressure = chance.gauss(2.5 * load, 0.3) * {"running_dry": 0.3, "blocked": 1.4}.get(state, 1)
    bearing = f"{heat:.1f}" if chance.random() > 0.05 else ""  # The probe drops out now and then.
    print(f"{speed},{vibration:.0f},{current:.0f},{bearing},{pressure:.2f},{state}")
