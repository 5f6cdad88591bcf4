"""Train XGBoost. Each of --trees rounds adds one tree for each advisory."""

import re
import warnings
from typing import Any

import xgboost
from common import ADVISORIES, by_main_names, note_version, parser, read_arrays, refuse

SYNONYMS = [
    ["learning_rate", "eta"],
    ["seed", "random_state"],
    ["nthread", "n_jobs"],
    ["num_boost_round", "n_estimators", "num_round"],
    ["lambda", "reg_lambda"],
    ["alpha", "reg_alpha"],
    ["gamma", "min_split_loss"],
]


def check_used(settings: dict[str, Any], rows: xgboost.DMatrix) -> None:
    """XGBoost only warns of a setting that it ignores, and only once it trains."""
    with warnings.catch_warnings(record=True) as caught, xgboost.config_context():
        warnings.simplefilter("always")
        xgboost.train(settings | {"validate_parameters": True, "verbosity": 1}, rows, 1)
    for warning in caught:
        if unused := re.search(
            r"Parameters: \{(.*)\} are not used", str(warning.message), re.DOTALL
        ):
            refuse(f"XGBoost does not use {unused[1].strip()}")


def main() -> None:
    options = parser(__doc__, trees=200, depth=10)
    options.add_argument("--learning-rate", type=float, default=0.5)
    args = options.parse_args()
    inputs, advisories = read_arrays(args)
    settings = {
        "objective": "multi:softprob",
        "num_class": len(ADVISORIES),
        "tree_method": "hist",
        "max_depth": args.depth,
        "learning_rate": args.learning_rate,
        "seed": args.seed,
        "nthread": args.threads,
    }
    rows = xgboost.DMatrix(
        inputs, label=advisories, feature_names=args.inputs, nthread=args.threads
    )
    settings |= by_main_names(args.params, SYNONYMS)
    rounds = settings.pop("num_boost_round", args.trees)
    if args.params:
        check_used(
            settings, xgboost.DMatrix(inputs[:99], advisories[:99], feature_names=args.inputs)
        )
    model = xgboost.train(settings, rows, num_boost_round=rounds)
    args.model.write_bytes(model.save_raw("ubj"))
    note_version(args, xgboost.__version__)


if __name__ == "__main__":
    main()
