"""Train CatBoost with the paper's settings, but with no planted labels and no test set."""

from catboost import CatBoostClassifier
from common import named, parser, read_samples


def main() -> None:
    options = parser(__doc__, trees=200, depth=10)
    options.add_argument("--learning-rate", type=float, default=0.5)
    args = options.parse_args()
    inputs, advisories = read_samples(args.train)
    model = CatBoostClassifier(
        loss_function="MultiClass",
        iterations=args.trees,
        depth=args.depth,
        learning_rate=args.learning_rate,
        random_seed=args.seed,
        thread_count=args.threads,
        allow_writing_files=False,
        verbose=False,
    )
    model.fit(inputs, named(advisories))
    model.save_model(str(args.model), format="cbm")


if __name__ == "__main__":
    main()
