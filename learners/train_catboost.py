"""Train CatBoost with the paper's settings, but with no planted labels and no test set."""

import inspect

import catboost
from common import by_main_names, named, note_version, parser, read_arrays, refuse

SYNONYMS = [
    ["loss_function", "objective"],
    ["iterations", "n_estimators", "num_boost_round", "num_trees"],
    ["depth", "max_depth"],
    ["learning_rate", "eta"],
    ["random_seed", "random_state"],
]


def main() -> None:
    options = parser(__doc__, trees=200, depth=10)
    options.add_argument("--learning-rate", type=float, default=0.5)
    args = options.parse_args()
    inputs, advisories = read_arrays(args)
    settings = {
        "loss_function": "MultiClass",
        "iterations": args.trees,
        "depth": args.depth,
        "learning_rate": args.learning_rate,
        "random_seed": args.seed,
        "thread_count": args.threads,
        "allow_writing_files": False,
    }
    params = by_main_names(args.params, SYNONYMS)
    for key in params.keys() - inspect.signature(catboost.CatBoostClassifier).parameters.keys():
        refuse(f"CatBoost has no setting `{key}`")
    if not params.keys() & {"verbose", "silent", "logging_level"}:
        settings["verbose"] = False
    model = catboost.CatBoostClassifier(**settings | params)
    model.fit(catboost.Pool(inputs, named(advisories), feature_names=args.inputs))
    model.save_model(str(args.model), format="cbm")
    note_version(args, catboost.__version__)


if __name__ == "__main__":
    main()
