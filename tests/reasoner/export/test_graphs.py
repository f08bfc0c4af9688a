from xml.etree import ElementTree

from planted import AWKWARD

from refmodel.reasoner.export import graphs


def test_pictures_show_names_as_text_and_need_no_dot(awkward, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")
    graph = graphs.network_graph(awkward[0].network_, "fault", AWKWARD[:1])
    for ending, start in (("svg", b"<?xml"), ("png", b"\x89PNG"), ("pdf", b"%PDF"), ("dot", b"digraph")):
        graphs.save(graph, tmp_path / f"tan.{ending}")
        assert (tmp_path / f"tan.{ending}").read_bytes().startswith(start)
    texts = {node.text for node in ElementTree.parse(tmp_path / "tan.svg").iter("{http://www.w3.org/2000/svg}text")}
    assert texts >= {*AWKWARD, "root"}
