"""Train LightGBM. Each of --trees rounds adds one tree for each advisory."""

import lightgbm
from common import ADVISORIES, parser, read_samples


def main() -> None:
    options = parser(__doc__, trees=200, depth=10)
    options.add_argument("--leaves", type=int, default=255)
    options.add_argument("--learning-rate", type=float, default=0.2)
    options.add_argument("--l2", type=float, default=1.0, help="the penalty on leaf values")
    args = options.parse_args()
    inputs, advisories = read_samples(args.train)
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
    rows = lightgbm.Dataset(inputs, label=advisories)
    lightgbm.train(settings, rows, num_boost_round=args.trees).save_model(args.model)


if __name__ == "__main__":
    main()
