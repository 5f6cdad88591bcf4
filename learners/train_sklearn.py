"""Train a scikit-learn classifier, and save it as ONNX and with joblib."""

import json

import joblib
import sklearn
from common import named, note_version, parser, read_arrays, refuse
from skl2onnx import to_onnx
from sklearn.ensemble import (
    ExtraTreesClassifier,
    GradientBoostingClassifier,
    RandomForestClassifier,
)
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

ESTIMATORS = {
    "random-forest": RandomForestClassifier,
    "extra-trees": ExtraTreesClassifier,
    "decision-tree": DecisionTreeClassifier,
    "gradient-boosting": GradientBoostingClassifier,
}


def main() -> None:
    options = parser(__doc__, trees=25, depth=12)
    options.add_argument("--estimator", choices=[*ESTIMATORS, "mlp"], default="random-forest")
    options.add_argument("--layers", type=json.loads, default=[32, 32, 32, 32], help="for mlp")
    args = options.parse_args()
    inputs, advisories = read_arrays(args)
    if args.estimator == "mlp":
        # Its default is 200 passes over the rows, which would take hours for a policy.
        model = MLPClassifier(args.layers, max_iter=30, random_state=args.seed)
    else:
        model = ESTIMATORS[args.estimator](max_depth=args.depth, random_state=args.seed)
    for key in args.params.keys() - model.get_params().keys():
        refuse(f"{type(model).__name__} has no setting `{key}`")
    sizes = {"n_estimators": args.trees, "n_jobs": args.threads}
    model.set_params(**{key: sizes[key] for key in sizes.keys() & model.get_params()} | args.params)
    if args.estimator == "mlp":
        model = make_pipeline(StandardScaler(), model)
    model.fit(inputs, named(advisories))
    graph = to_onnx(model, inputs[:1], name=args.estimator, options={"zipmap": False})
    args.model.write_bytes(graph.SerializeToString())
    joblib.dump(model, args.model.with_suffix(".joblib"))
    note_version(args, sklearn.__version__)


if __name__ == "__main__":
    main()
