"""Train XGBoost. Each of --trees rounds adds one tree for each advisory."""

import xgboost
from common import ADVISORIES, note_version, parser, read_arrays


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
    model = xgboost.train(settings | args.params, rows, num_boost_round=args.trees)
    args.model.write_bytes(model.save_raw("ubj"))
    note_version(args, xgboost.__version__)


if __name__ == "__main__":
    main()
