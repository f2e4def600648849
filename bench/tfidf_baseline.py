"""Match two lists from make_titles.py with scikit-learn and sparse-dot-topn, set up as a practised user would.

Character 3-gram TF-IDF in 32-bit floats, the best few neighbours on all cores, then one-to-one assignment, best first.
It writes every assigned pair with its similarity, so that a threshold can be picked afterwards at no cost in time.
"""

import argparse
import os
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.feature_extraction.text import TfidfVectorizer
from sparse_dot_topn import sp_matmul_topn

NEIGHBOURS = 10
FLOOR = 0.3  # well under any useful threshold, and spares the search most of its sorting


def match(left: pl.DataFrame, right: pl.DataFrame) -> pl.DataFrame:
    titles = pl.concat([left["title"], right["title"]]).str.to_lowercase()
    titles = titles.str.replace_all("[-']", "").str.replace_all("[^a-z0-9]+", " ")
    vectors = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 3), dtype=np.float32).fit_transform(titles)
    near = sp_matmul_topn(
        vectors[: len(left)], vectors[len(left) :].T.tocsr(), NEIGHBOURS, threshold=FLOOR, n_threads=os.cpu_count()
    ).tocoo()

    order = np.argsort(-near.data, kind="stable")
    left_taken, right_taken, kept = bytearray(len(left)), bytearray(len(right)), []
    for at, a, b in zip(order.tolist(), near.row[order].tolist(), near.col[order].tolist(), strict=True):
        if not left_taken[a] and not right_taken[b]:
            left_taken[a] = right_taken[b] = True
            kept.append(at)
    return pl.DataFrame(
        {"left": left["id"][near.row[kept]], "right": right["id"][near.col[kept]], "similarity": near.data[kept]}
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_set", type=Path)
    parser.add_argument("out", type=Path, help="the CSV file of pairs, best first")
    args = parser.parse_args()
    match(pl.read_csv(args.data_set / "left.csv"), pl.read_csv(args.data_set / "right.csv")).write_csv(args.out)


if __name__ == "__main__":
    main()
