from hypothesis import given
from hypothesis import strategies as st

from pkgx.core.records import Answer, Round, Token
from pkgx.store import jsonl


@given(st.text(), st.floats(-50, 0))
def test_any_reply_survives_the_round_trip(tmp_path_factory, text, logprob):
    answer = Answer(
        position="hop1", question="q", reply=text, outcome="other", tokens=[Token(0, 1, logprob)]
    )
    round = Round(id="r", chain="c", structure="1-hop", control="none", answers=[answer])
    path = tmp_path_factory.getbasetemp() / "round-trip.jsonl"
    path.write_bytes(jsonl.encode(round) * 2)
    assert list(jsonl.read_own(path, Round)) == [round, round]
    assert [line.record for line in jsonl.read_any(path, Round)] == [round, round]
    assert len(path.read_text(encoding="utf-8").splitlines()) == 2
