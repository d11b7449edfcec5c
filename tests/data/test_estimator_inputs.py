import numpy as np

import lumpsplit as ls


def test_classes_that_print_as_one_label_are_one():
    X, y = np.arange(60.0)[:, None] // 30 + 0.5, np.array(["a", "a "] * 15 + ["b"] * 30)
    explainer = ls.RuleExplainer().fit(X, y)
    assert explainer.classes_.tolist() == ["a", "b"]
    assert explainer.predict(X).tolist() == explainer.rulebook_.label(X).to_list()
