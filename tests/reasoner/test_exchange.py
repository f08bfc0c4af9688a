import os
import shutil
import subprocess
from xml.etree import ElementTree

import numpy as np
import pytest
from planted import enumerated, random_spec, tree_table

from refmodel import InputError, ReferenceModel, TANClassifier
from refmodel.reasoner import graphs

AWKWARD = ["T48: °R", 'say "hi"', "a[0] (x)", "<b>fan</b>", "back\\n &amp; slash", "table"]


@pytest.fixture(scope="module")
def awkward():
    X, y = tree_table()
    X = X.set_axis(AWKWARD, axis=1).assign(flat=1.0, number=np.random.default_rng(0).normal(-1.0 * (y == "fan")))
    return TANClassifier().fit(X, y), X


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
    with pytest.raises(InputError, match=r"\.xmlbif, \.bif, \.net"):
        awkward[0].export(tmp_path / "tan.xdsl")


def test_a_reference_model_in_pgmpy():
    from pgmpy.inference import VariableElimination

    spec = random_spec(5, 6, 3, seed=0)
    model, words = ReferenceModel.from_dict(spec), {"m0": "indicts", "m1": "exonerates"}
    several = VariableElimination(model.to_pgmpy())
    marginals = [several.query([mode], words, show_progress=False).values[1] for mode in spec["failure_modes"]]
    assert marginals == pytest.approx(enumerated(spec, {"m0": 1, "m1": 0})[0], abs=1e-9)
    single = VariableElimination(model.to_pgmpy("nb")).query(["fault"], words, show_progress=False).values[1:]
    assert single == pytest.approx(enumerated(spec, {"m0": 1, "m1": 0}, at_most_one=True)[0], abs=1e-9)


def test_pictures_show_names_as_text_and_need_no_dot(awkward, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")
    graph = graphs.network_graph(awkward[0].network_, "fault", AWKWARD[:1])
    for ending, start in (("svg", b"<?xml"), ("png", b"\x89PNG"), ("pdf", b"%PDF"), ("dot", b"digraph")):
        graphs.save(graph, tmp_path / f"tan.{ending}")
        assert (tmp_path / f"tan.{ending}").read_bytes().startswith(start)
    texts = {node.text for node in ElementTree.parse(tmp_path / "tan.svg").iter("{http://www.w3.org/2000/svg}text")}
    assert texts >= {*AWKWARD, "root"}
