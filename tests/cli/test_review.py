from pathlib import Path

from planted import DRAFT

from refmodel import ReferenceModel, simulate
from refmodel.data.io.writing import write_table
from refmodel.models.proposals import Proposals
from refmodel.models.storage import yaml_file


def test_the_loop_on_the_command_line(reasoner):
    def proposals(folder):
        return yaml_file.parse(Path(folder, "proposals.yaml").read_text(), Proposals, "").proposals

    Path("draft.yaml").write_text(DRAFT)
    write_table(simulate(40, seed=5).flights, "flights.csv")
    reasoner("review draft.yaml flights.csv -o first --folds 2")
    assert "no proposal is decided" in reasoner("apply draft.yaml first/proposals.yaml -o new.yaml", 2).stderr
    path, (refused, taken, *_) = Path("first/proposals.yaml"), proposals("first")
    edited = (
        path.read_text().replace("decision: open", "Decision: Reject", 1).replace("decision: open", "decision: yes", 1)
    )
    path.write_bytes(b"\xef\xbb\xbf" + edited.replace("\n", "\r\n").encode())
    reasoner("review draft.yaml flights.csv -o first --folds 2")
    assert {p.id: p.decision for p in proposals("first") if p.decision != "open"} == {
        refused.id: "reject",
        taken.id: "accept",
    }

    assert "+changes:" in reasoner("apply draft.yaml first/proposals.yaml -o out/new.yaml").stdout
    text, new = Path("out/new.yaml").read_text(), ReferenceModel.load("out/new.yaml")
    assert [line.partition("#")[2] for line in text.splitlines() if "#" in line] == [
        line.partition("#")[2] for line in DRAFT.splitlines() if "#" in line
    ]
    assert new.spec.changes[0].startswith(taken.says)
    assert "flights.csv" in new.spec.changes[0]
    assert "another version" in reasoner("apply out/new.yaml first/proposals.yaml -o newer.yaml", 2).stderr
    reasoner("review out/new.yaml flights.csv -o second --folds 2")
    assert refused.id not in [proposal.id for proposal in proposals("second")]
