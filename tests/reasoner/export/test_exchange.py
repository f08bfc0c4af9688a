import os
import shutil
import subprocess

import numpy as np
import pytest
from planted import AWKWARD, tree_table

from refmodel import InputError, TANClassifier


@pytest.mark.parametrize("ending", ["xmlbif", "bif", "net"])
def test_pyagrum_reads_the_same_posteriors(awkward, tmp_path, ending):
    import pyagrum

    tan, X = awkward
    tan.export(path := tmp_path / f"tan.{ending}")
    network = pyagrum.loadBN(str(path.rename(path.with_suffix(".bifxml")) if ending == "xmlbif" else path))
    assert set(network.names()) >= {"fault", "T48_R", "say_hi", "x_table"}
    names = [network.variable(node).name() for node in sorted(network.nodes())][1:7]
    for (_, row), ours in zip(X[:10].iterrows(), tan.predict_proba(X.assign(number=np.nan)), strict=False):
        theirs = pyagrum.getPosterior(network, target="fault", evs=dict(zip(names, row, strict=False)))
        assert theirs.toarray() == pytest.approx(ours, abs=1e-6)


@pytest.mark.skipif(not (os.environ.get("WEKA_JAR") and shutil.which("java")), reason="WEKA_JAR is not set")
def test_weka_reads_the_same_posteriors(awkward, tmp_path):
    tan, X = awkward
    tan.export(tmp_path / "tan.xmlbif")
    (tmp_path / "Ask.java").write_text("""
        import weka.classifiers.bayes.net.*;
        public class Ask { public static void main(String[] a) throws Exception {
            MarginCalculator m = new MarginCalculator();
            m.calcMargins(new BIFReader().processFile("tan.xmlbif"));
            m.setEvidence(2, 1); m.setEvidence(6, 2);
            for (double p : m.getMargin(0)) System.out.println(p); } }""")
    printed = subprocess.check_output(["java", "-cp", os.environ["WEKA_JAR"], "Ask.java"], cwd=tmp_path)
    row = X[:1].assign(**dict.fromkeys(X.columns, np.nan) | {AWKWARD[1]: "b", AWKWARD[5]: "c"})
    assert [*map(float, printed.split())] == pytest.approx(tan.predict_proba(row)[0], abs=1e-6)


def test_xdsl_is_not_offered(awkward, tmp_path):
    with pytest.raises(InputError, match=r"\.xmlbif, \.bifxml, \.bif, \.net"):
        awkward[0].export(tmp_path / "tan.xdsl")


def test_names_that_hold_keywords_load_in_pgmpy_and_bifxml_in_pyagrum(tmp_path):
    import pyagrum
    from pgmpy.readwrite import NETReader

    X, y = tree_table(500, (-1, 0, 0, 1))
    tan = TANClassifier().fit(X.set_axis(["node 3", "potential drop", "anode", "zeta potential"], axis=1), y)
    tan.export(tmp_path / "n.net")
    tan.export(tmp_path / "n.bifxml")
    assert (
        len(NETReader(tmp_path / "n.net").get_model().nodes) == pyagrum.loadBN(str(tmp_path / "n.bifxml")).size() == 5
    )
