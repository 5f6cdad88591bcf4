"""Train LightGBM. Each of --trees rounds adds one tree for each advisory."""

import lightgbm
from common import ADVISORIES, note_version, parser, read_arrays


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
        "force_col_wise": True,
        "verbosity": -1,
    }
    rows = lightgbm.Dataset(inputs, label=advisories, feature_name=args.inputs)
    model = lightgbm.train(settings | args.params, rows, num_boost_round=args.trees)
    model.save_model(args.model)
    note_version(args, lightgbm.__version__)


if __name__ == "__main__":
    main()
