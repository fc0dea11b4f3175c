import numpy as np
import pytest
from sklearn.ensemble import AdaBoostClassifier

from nivalis.engine.learning.fitting import fit
from nivalis.engine.learning.learners import Learner
from nivalis.engine.learning.samples import Samples


@pytest.mark.parametrize("classes", [2, 3])
def test_stumps_give_scikit_learns_probabilities(classes):
    random = np.random.default_rng(classes)
    values = random.normal(size=(900, 4)).round(2).astype(np.float32)
    target = np.digitize(values[:, 0] + values[:, 1] ** 2 + random.normal(size=900), [0.5, 2][: classes - 1])
    expected = AdaBoostClassifier(n_estimators=30, random_state=0).fit(values[:600], target[:600]).predict_proba(values)
    samples = Samples.of(dict(zip("abcd", values.T, strict=True)), target)
    fitted = fit(Learner("adaboost", {"n_estimators": 30}, classify=True), samples.take(np.arange(600)))
    np.testing.assert_allclose(fitted.probabilities(samples).T, expected, atol=1e-9)
