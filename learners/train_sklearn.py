"""Train a scikit-learn random forest, and save it as ONNX."""

from common import named, parser, read_samples
from skl2onnx import to_onnx
from sklearn.ensemble import RandomForestClassifier


def main() -> None:
    args = parser(__doc__, trees=25, depth=12).parse_args()
    inputs, advisories = read_samples(args.train)
    rows = inputs.to_numpy()
    model = RandomForestClassifier(
        n_estimators=args.trees,
        max_depth=args.depth,
        random_state=args.seed,
        n_jobs=args.threads,
    )
    model.fit(rows, named(advisories))
    graph = to_onnx(model, rows[:1], options={"zipmap": False})
    args.model.write_bytes(graph.SerializeToString())


if __name__ == "__main__":
    main()
