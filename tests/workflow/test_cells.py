"""AnnData and .h5ad: what decides, the gates and their units, and labels written to `obs`."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.metrics import adjusted_rand_score

import lumpsplit as ls
from lumpsplit.cli import main
from lumpsplit.data.matrices import as_matrix
from lumpsplit.rules.tree import columns_in
from tests.optional import optional

anndata = optional("anndata")

BOOK = ls.Rulebook.parse('kind: "d" -> "e" if g45 > 3')


def as_cells(values, **obs):
    """Text as objects, which every version of AnnData can write."""
    names = [[f"{letter}{n}" for n in range(size)] for letter, size in zip("cg", values.shape)]  # noqa: B905
    rows, genes = (pd.DataFrame(index=pd.Index(each, dtype=object)) for each in names)
    for name, column in obs.items():
        levels, codes = np.unique(np.asarray(column, object), return_inverse=True)
        rows[name] = pd.Categorical.from_codes(codes, pd.Index(levels, dtype=object))
    return anndata.AnnData(values, rows, genes)


def simulated(seed=0, depth=1.0, cells=400):
    """Five types with ten markers each, of which the last two share the label "d"."""
    rng, truth = np.random.default_rng(seed), np.arange(cells) % 5
    rates = np.random.default_rng(9).gamma(1, 1, 600) * np.ones((cells, 1))
    rates[:, :50] = np.where(np.arange(50) // 10 == truth[:, None], 12, 0.05)
    counts = rng.poisson(depth * rates * rng.lognormal(0, 0.3, (cells, 1))).astype("f4")
    obs = {"kind": np.array(list("abcdd"))[truth], "leiden": truth.astype(str)}
    return as_cells(sparse.csr_matrix(counts), **obs), truth


def genes_of(recommendation):
    return {name for rule in recommendation.rules for name in columns_in(rule.condition)}


def run(*words):
    with pytest.raises(SystemExit) as stopped:
        main([str(word) for word in words])
    return stopped.value.code


@pytest.fixture(scope="module")
def review():
    return ls.review(simulated()[0], "kind")


def test_a_fold_is_gated_on_markers_that_hold_at_another_depth(review):
    [split] = review.recommendations
    assert split.safe and 1 <= len(genes_of(split)) <= 3
    assert genes_of(split) <= {f"g{n}" for n in range(30, 50)}
    deeper, truth = simulated(seed=1, depth=4)
    assert adjusted_rand_score(truth, review.accept(split).rulebook.label(deeper)) > 0.97


def test_rules_read_the_same_units_from_counts_and_from_normalised_cells():
    cells = simulated()[0]
    counts = cells.X.toarray()
    shares = counts / counts.sum(1, keepdims=True)
    logs = as_cells(np.log1p(1e6 * shares), kind=cells.obs["kind"])
    scaled = as_cells((logs.X - logs.X.mean(0)) / (logs.X.std(0) + 1e-9), kind=cells.obs["kind"])
    scaled.raw = logs
    for each in (cells, logs, scaled):
        assert np.allclose(BOOK.apply(each)["g45"], np.log1p(1e4 * shares[:, 45]), atol=1e-4)


def test_an_embedding_that_is_there_decides_and_obs_does_not():
    cells, truth = simulated()
    rng = np.random.default_rng(0)
    cells.obsm["X_pca"] = 8 * np.eye(10)[np.minimum(truth, 3)] + rng.normal(size=(400, 10))
    cells.obsm["X_umap"] = 20 * np.eye(5)[truth] + rng.normal(size=(400, 5))
    assert not [each for each in ls.review(cells, "kind").recommendations if each.confidence > 0.3]
    assert ls.review(cells, "kind", judge_by="X_umap").recommendations[0].safe


def test_a_gene_that_drops_out_is_no_reason_to_split():
    cells, truth = simulated()
    rng, counts = np.random.default_rng(0), cells.X.toarray()
    counts[:, 99] = 40 * (truth == 0) * (rng.random(400) < 0.5)
    cells = as_cells(counts, kind=truth.astype(str))
    logs = np.log1p(counts)
    cells.obsm["X_pca"] = np.column_stack(
        [logs[:, :50].reshape(400, 5, 10).mean(2), 2 * logs[:, 99]]
    )
    cells.obsm["X_pca"] += rng.normal(0, 0.3, (400, 6))
    found = ls.review(cells, "kind")
    assert not [each for each in found.recommendations if each.confidence > 0.3]
    assert [(each.labels, each.guard) for each in found.withheld] == [(("0",), "one marker")]


def test_the_dot_plot_gives_each_part_its_share_and_mean(review):
    [split], figure = review.recommendations, ls.plot(review.recommendations[0])
    genes = [name.removeprefix("<b>").removesuffix("</b>") for name in figure.layout.xaxis.ticktext]
    assert genes_of(split) <= set(genes)
    dots, rows = figure.data[0], split.rows()
    for gene, part, (share, mean) in zip(dots.x, dots.y, dots.customdata, strict=True):
        own = rows.filter(pl.col("part") == split.parts[part].name)[genes[gene]]
        assert (share, mean) == pytest.approx(((own > 0).mean(), own.mean()), abs=1e-3)


def test_labels_go_to_obs_and_the_old_ones_stay():
    cells = simulated()[0]
    before, expected = cells.obs["kind"].tolist(), BOOK.label(cells).to_list()
    BOOK.annotate(cells)
    assert (cells.obs["kind"].tolist(), cells.obs["kind_before"].tolist()) == (expected, before)
    assert "e" in expected


def test_a_file_is_reviewed_and_labelled_on_the_command_line(tmp_path):
    (cells, truth), file, folder = simulated(), tmp_path / "in.h5ad", tmp_path / "review"
    cells.write_h5ad(file)
    content = file.read_bytes()
    assert run("review", file, "--labels", "kind", "--out", folder) == 0
    assert run("auto", folder) == 0
    assert run("check", file, "--review", folder) == 0
    assert run("label", file, "--rules", folder, "--out", tmp_path / "out.h5ad") == 0
    assert run("label", file, "--rules", folder, "--out", file) == 2
    written = anndata.read_h5ad(tmp_path / "out.h5ad")
    assert list(written.obs) == ["kind_before", "leiden", "kind"]
    assert written.obs["kind"].tolist() == ls.load(folder).labels.to_list()
    assert adjusted_rand_score(truth, written.obs["kind"]) > 0.97
    assert (written.X != cells.X).nnz == 0 and file.read_bytes() == content


def test_a_damaged_file_is_named(tmp_path):
    (tmp_path / "bad.h5ad").write_text("a,b\n1,2\n")
    with pytest.raises(ls.LumpsplitError, match=r"bad\.h5ad\. It is no valid AnnData"):
        ls.review(tmp_path / "bad.h5ad", "kind")


def test_cell_lines_fit_despite_their_platforms_and_a_fold_comes_first(shared):
    cells = anndata.read_h5ad(shared / "cells" / "cell_lines.h5ad")
    clean = ls.review(cells, "cell_line", despite="platform")
    assert all(each.confidence < 0.9 for each in clean.recommendations)
    lines = cells.obs["cell_line"].astype(str).to_numpy()
    folded = ls.review(cells, np.where(lines == "H2228", "HCC827", lines), despite="platform")
    first = folded.recommendations[0]
    assert first.labels == ("HCC827",) and genes_of(first) <= set(cells.var_names)
    assert adjusted_rand_score(lines, folded.accept(first).labels) > 0.95


def test_plasma_cells_are_found_among_b_cells(shared):
    found = ls.review(shared / "cells" / "pbmc.h5ad", "bulk_labels").recommendations
    split = next(each for each in found if each.kind == "split")
    assert split.labels == ("CD19+ B",) and genes_of(split) & {"MZB1", "IGJ"}


@pytest.mark.parametrize("dtype", ["u1", "i2", "u2", "f2"])
def test_counts_read_alike_in_any_type(dtype):
    counts = simulated(cells=50)[0].X.toarray()
    expected = np.log1p(1e4 * counts[:, 45] / counts.sum(1))
    read = as_matrix(as_cells(counts.astype(dtype))).frame(["g45"])["g45"]
    assert read.to_numpy() == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("missing", [0, 0.05])
def test_a_panel_of_intensities_is_read_as_it_is(missing):
    rng, truth = np.random.default_rng(0), np.arange(450) % 3
    values = rng.normal(5_000, 20, (450, 10)) * np.array([1, 1.05, 1.1])[truth, None]
    values[rng.random(values.shape) < missing] = np.nan
    review = ls.review(as_cells(values, kind=np.array(list("abb"))[truth]), "kind")
    assert adjusted_rand_score(truth, review.auto().labels) > 0.9


def test_check_misses_only_the_genes_that_rules_read(review):
    accepted, cells = review.auto(), simulated(seed=1)[0]
    read = sorted(genes_of(review.recommendations[0]))
    unread = [name for name in review.data.columns[-20:] if name not in read]
    assert accepted.check(cells[:, ~cells.var_names.isin(unread)]).ok
    findings = accepted.check(cells[:, ~cells.var_names.isin(read)]).findings
    assert sorted(each.column for each in findings if each.kind == "absent") == read


def test_nineteen_cells_are_too_few_for_a_safe_merge(shared):
    review = ls.review(shared / "cells" / "pbmc.h5ad", "bulk_labels")
    [merge] = (each for each in review.recommendations if each.kind == "merge")
    assert "CD4+/CD45RO+ Memory" in merge.labels and not merge.safe
