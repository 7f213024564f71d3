"""One fit on one core: every engine on the same DTMs."""

from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import Any

import pandas as pd

from benchmarks import peers
from benchmarks.evaluator import TopicEvaluator
from benchmarks.setup import CORE_COUNT, CORPUS, FED, ROOT, build_dtm_warehouse
from cbtext_spark.topics.cells import Cell

MEDIUM_K = (20, 0.11, 0.11)
SMALL_K = (5, 0.11, 0.11)
LARGE_K = (70, 0.11, 0.11)
# The corpus; its cells for the samplers; those of them that the slower peers fit too.
PLAN = {
    "fed": (FED, [SMALL_K, MEDIUM_K, LARGE_K], [MEDIUM_K]),
    "other_banks": (CORPUS / "other_banks.parquet", [MEDIUM_K], []),
}
SAMPLERS = (peers.fit_tomotopy, peers.fit_warp_lda)
SLOW_PEERS = (peers.fit_gensim_paper, peers.fit_gensim_tuned, peers.fit_scikit_learn)


def run_benchmark() -> dict[str, Any]:
    rows = []
    for corpus, (source, cells, slow_peer_cells) in PLAN.items():
        evaluator = TopicEvaluator(build_dtm_warehouse(corpus, source))
        fits = [(peer, Cell(*cell, 0)) for cell in slow_peer_cells for peer in SLOW_PEERS]
        fits += [(peer, Cell(*cell, 0)) for cell in cells for peer in SAMPLERS]
        fits += [(peers.fit_fanout, Cell(*cell, seed)) for cell in cells for seed in range(4)]
        with ProcessPoolExecutor(CORE_COUNT, get_context("spawn")) as pool:
            futures = [pool.submit(peer, evaluator.matrix, cell) for peer, cell in fits]
            done = [
                (peer.__name__.removeprefix("fit_"), cell, future.result())
                for (peer, cell), future in zip(fits, futures, strict=True)
            ]
        if MEDIUM_K in slow_peer_cells:
            done.append(
                (
                    "plain_mllib",
                    Cell(*MEDIUM_K, 0),
                    evaluator.fit_plain_mllib(Cell(*MEDIUM_K, 0), 1),
                )
            )
        size = {"corpus": corpus, "documents": evaluator.matrix.shape[0]}
        rows += [
            size | {"engine": name} | evaluator.evaluate_topics(cell, *fitted)
            for name, cell, fitted in done
        ]
    table = (
        pd.DataFrame(rows)
        .groupby(["corpus", "documents", "k", "alpha", "beta", "engine"], as_index=False)
        .agg(
            seconds=("seconds", "mean"),
            perplexity=("perplexity", "mean"),
            c_v=("c_v", "mean"),
            c_v_sd=("c_v", "std"),
        )
    )
    _plot_quality(table.query("corpus == 'fed' and alpha == 0.11 and k > 5"))
    return {"fits": table.astype(object).where(table.notna(), None).to_dict("records")}


def _plot_quality(table: pd.DataFrame) -> None:
    from matplotlib.figure import Figure

    figure = Figure((9, 3.6), layout="constrained")
    for axes, (k, rows) in zip(figure.subplots(1, 2), table.groupby("k"), strict=True):
        axes.scatter(
            rows["seconds"],
            rows["perplexity"],
            c=["#D55E00" if e == "fanout" else "#0072B2" for e in rows["engine"]],
        )
        for row in rows.itertuples():
            axes.annotate(
                row.engine.replace("_", " "),
                (row.seconds, row.perplexity),
                (0, -12 if row.engine == "gensim_tuned" else 6),
                textcoords="offset points",
                ha="center",
                size=8,
            )
        axes.set(
            xscale="log",
            xlabel="Seconds on one core",
            ylabel="Held-out perplexity (lower is better)",
            title=f"Federal Reserve Board, K = {k}",
        )
        axes.margins(0.15)
    figure.savefig(ROOT / "docs" / "quality-against-time.png", dpi=110)
