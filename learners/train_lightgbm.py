"""Train LightGBM. Each of --trees rounds adds one tree for each advisory."""

import lightgbm
from common import ADVISORIES, by_main_names, note_version, parser, read_arrays, refuse


def main() -> None:
    options = parser(__doc__, trees=200, depth=10)
    options.add_argument("--leaves", type=int, default=255)
    options.add_argument("--learning-rate", type=float, default=0.2)
    options.add_argument("--l2", type=float, default=1.0, help="the penalty on leaf values")
    args = options.parse_args()
    inputs, advisories = read_arrays(args)
    settings = {
        "objective": "multiclass",
        "num_class": len(ADVISORIES),
        "max_depth": args.depth,
        "num_leaves": args.leaves,
        "learning_rate": args.learning_rate,
        "lambda_l2": args.l2,
        "seed": args.seed,
        "num_threads": args.threads,
        "deterministic": True,
        "verbosity": -1,
    }
    synonyms = list(lightgbm.basic._ConfigAliases._get_all_param_aliases().values())
    params = by_main_names(args.params, synonyms)
    for key in params.keys() - {group[0] for group in synonyms}:
        refuse(f"LightGBM has no setting `{key}`")
    settings["force_col_wise"] = not params.get("force_row_wise")
    is_goss = "goss" in (params.get("boosting"), params.get("data_sample_strategy"))
    if "bagging_fraction" in params and not is_goss:
        # Without this, LightGBM ignores the fraction.
        settings["bagging_freq"] = 1
    rounds = params.pop("num_iterations", args.trees)
    rows = lightgbm.Dataset(inputs, label=advisories, feature_name=args.inputs)
    model = lightgbm.train(settings | params, rows, num_boost_round=rounds)
    model.save_model(args.model)
    note_version(args, lightgbm.__version__)


if __name__ == "__main__":
    main()
