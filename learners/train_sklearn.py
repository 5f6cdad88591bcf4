"""Train a scikit-learn classifier, and save it as ONNX and with joblib."""

import joblib
import sklearn
from common import named, note_version, parser, read_arrays, refuse
from skl2onnx import to_onnx
from sklearn.ensemble import (
    ExtraTreesClassifier,
    GradientBoostingClassifier,
    RandomForestClassifier,
)
from sklearn.tree import DecisionTreeClassifier

ESTIMATORS = {
    "random-forest": RandomForestClassifier,
    "extra-trees": ExtraTreesClassifier,
    "decision-tree": DecisionTreeClassifier,
    "gradient-boosting": GradientBoostingClassifier,
}


def main() -> None:
    options = parser(__doc__, trees=25, depth=12)
    options.add_argument("--estimator", choices=ESTIMATORS, default="random-forest")
    args = options.parse_args()
    inputs, advisories = read_arrays(args)
    model = ESTIMATORS[args.estimator](max_depth=args.depth, random_state=args.seed)
    for key in args.params.keys() - model.get_params().keys():
        refuse(f"{type(model).__name__} has no setting `{key}`")
    sizes = {"n_estimators": args.trees, "n_jobs": args.threads}
    model.set_params(**{key: sizes[key] for key in sizes.keys() & model.get_params()} | args.params)
    model.fit(inputs, named(advisories))
    graph = to_onnx(model, inputs[:1], name=args.estimator, options={"zipmap": False})
    args.model.write_bytes(graph.SerializeToString())
    joblib.dump(model, args.model.with_suffix(".joblib"))
    note_version(args, sklearn.__version__)


if __name__ == "__main__":
    main()
