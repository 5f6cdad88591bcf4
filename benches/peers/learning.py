"""The oracle, training, prediction and the whole study."""

import filecmp

from harness import Bench, Side, report

# Free-form trees, with which our trainer passes LightGBM's accuracy.
TO_MATCH_LIGHTGBM = [
    "trees=150",
    "leaves=400",
    "depth=30",
    "learning_rate=0.3",
    "split_rows=80000",
    "leaf_rows=160000",
]


def rows(bench: Bench) -> int:
    return 50_000 if bench.short else 1_000_000


def oracle(bench: Bench) -> None:
    count = 4 * rows(bench)
    ours = bench.measure("oracle", bench.network, "--rows", count)
    theirs = bench.peer("learning_peer.py", "oracle", bench.network, *bench.samples(count))
    sides = Side.of("acasxu", ours), Side.of("ONNX Runtime", theirs)
    report(f"Oracle: {count:,} rows in batches of 4096", *sides)


def catboost(bench: Bench) -> None:
    count, trees = rows(bench), 30 if bench.short else 200
    samples, model = bench.samples(count), bench.work / "catboost.cbm"
    train = ["train", bench.network, "--rows", count, f"--set=trees={trees}"]
    ours = bench.measure(*train)
    theirs = bench.peer("learning_peer.py", "catboost", model, *samples, "--rounds", trees)
    sides = Side.of("acasxu", ours), Side.of("CatBoost", theirs)
    report(f"Training 1_1: {count:,} rows, {trees} trees of depth 10", *sides)
    ours = bench.measure(*train, '--set=leaf_rows="all"', '--set=split_rows="all"')
    report("The same, with each of our trees on all rows", Side.of("acasxu", ours), sides[1])

    ours = bench.measure("predict", model, bench.network, "--rows", count)
    theirs = bench.peer("learning_peer.py", "predict", model, *samples)
    sides = Side.of("acasxu", ours), Side.of("CatBoost", theirs)
    report(f"Prediction: {count:,} rows, with CatBoost's model", *sides)


def lightgbm(bench: Bench) -> None:
    count, rounds = rows(bench), 30 if bench.short else 200
    settings = [f"trees={rounds}"] if bench.short else TO_MATCH_LIGHTGBM
    ours = bench.measure("train", bench.network, "--rows", count, *(f"--set={s}" for s in settings))
    model, samples = bench.work / "lightgbm.txt", bench.samples(count)
    theirs = bench.peer("learning_peer.py", "lightgbm", model, *samples, "--rounds", rounds)
    sides = Side.of("acasxu", ours), Side.of("LightGBM", theirs)
    report(f"Training 1_1 to LightGBM's accuracy: {count:,} rows", *sides, ", ".join(settings))


def perceptrons(bench: Bench) -> None:
    count, passes = (50_000, 10) if bench.short else (300_000, 20)
    train = ["train", bench.network, "--rows", count, '--set=learner="network"']
    for tool, job in ("scikit-learn", "perceptron"), ("PyTorch", "pytorch"):
        theirs = bench.peer("learning_peer.py", job, "-", *bench.samples(count), "--rounds", passes)
        # The fewest steps, of a rising series, with which ours is at least as accurate.
        for steps in (round(250 * 2 ** (half / 2)) for half in range(16)):
            ours = bench.measure(*train, f"--set=steps={steps}")
            if ours.figures["accuracy"] >= theirs.figures["accuracy"]:
                break
        work = f"Training 1_1 to {tool}'s accuracy: {count:,} rows, 4 layers of 32 ReLUs"
        remark = f"{steps:,} steps against {passes} passes over the rows"
        report(work, Side.of("acasxu", ours), Side.of(tool, theirs), remark)


def study(bench: Bench) -> None:
    size = ["--regions", "1_1,2_9", "--samples", 200_000] if bench.short else []
    sides = []
    for threads in (2, 1):
        places = ["--networks", bench.network.parent, "--out", f"study-{threads}"]
        run = bench.acasxu("run", *places, "--threads", threads, *size)
        cpu = f"{run.cpu_seconds:.0f} s of CPU"
        sides.append(Side(f"--threads {threads}", run.wall_seconds, run.megabytes, cpu))
    one, two = (bench.work / f"study-{threads}" for threads in (1, 2))
    models = [path.relative_to(one) for path in one.glob("models/*/*")]
    same = sum(filecmp.cmp(one / model, two / model, shallow=False) for model in models)
    remark = f"{same} of {len(models)} model files are byte-identical"
    report("The default run, in wall-clock time", sides[0], sides[1], remark)
