"""From XGBoost to a policy that is proved, flown and drawn.

pip install xgboost scikit-learn
acasxu fetch
python from_python.py [SAMPLES]
"""

import sys

import numpy as np
from xgboost import XGBClassifier

import acasxu

REGION = "3_3"
IN_PLANE = ["1_1", "2_1", "3_1", "4_1", "5_1"]
count = int(sys.argv[1]) if len(sys.argv) > 1 else 200_000


def fit(samples: acasxu.Samples) -> acasxu.Model:
    # XGBoost numbers its classes from 0, and some regions never give one of the advisories.
    given, classes = np.unique(samples.advisories, return_inverse=True)
    fitted = XGBClassifier(n_estimators=40, max_depth=6).fit(samples.inputs, classes)
    order = [acasxu.ADVISORIES[advisory] for advisory in given]
    return acasxu.load(fitted, region=samples.region, advisory_order=order)


# Train and verify.
samples = acasxu.sample(REGION, count)
model = fit(samples.train)
print(acasxu.evaluate(model, samples.test))
verdicts = acasxu.verify(model)
print(verdicts)

# Add the counterexamples, with the oracle's costs, and train again.
oracle, rows = acasxu.oracle(REGION), samples.train
for verdict in verdicts:
    if verdict.witness:
        inputs = acasxu.violations(model, verdict.property).sample(count // 50, margin=0.01)
        rows += acasxu.Samples(inputs, oracle.predict(inputs))
model = fit(rows)
print(acasxu.verify(model))

# Repair whatever is left.
repaired = acasxu.repair(model)
print(repaired.changes)
assert acasxu.verify(repaired)
repaired.save(f"{REGION}.acasxu")

# Flights in plane need a model for each previous advisory.
policy = {region: acasxu.repair(fit(acasxu.sample(region, count).train)) for region in IN_PLANE}
flights = acasxu.simulate("network", policy, labels=["network", "XGBoost"], count=count // 20)
print(flights)

flights.plot("worst").save("encounter.png")
picture = acasxu.plot(oracle, repaired, labels=["network", "XGBoost"], psi="180deg", resolution=300)
picture.save("map.png")
