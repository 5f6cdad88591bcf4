"""Train XGBoost. Each of --trees rounds adds one tree for each advisory."""

import xgboost
from common import ADVISORIES, parser, read_samples


def main() -> None:
    options = parser(__doc__, trees=200, depth=10)
    options.add_argument("--learning-rate", type=float, default=0.5)
    args = options.parse_args()
    inputs, advisories = read_samples(args.train)
    settings = {
        "objective": "multi:softprob",
        "num_class": len(ADVISORIES),
        "tree_method": "hist",
        "max_depth": args.depth,
        "learning_rate": args.learning_rate,
        "seed": args.seed,
        "nthread": args.threads,
    }
    rows = xgboost.DMatrix(inputs, label=advisories, nthread=args.threads)
    model = xgboost.train(settings, rows, num_boost_round=args.trees)
    args.model.write_bytes(model.save_raw("ubj"))


if __name__ == "__main__":
    main()
