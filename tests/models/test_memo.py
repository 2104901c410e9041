from models.memo import Memo


def test_a_memo_computes_each_short_key_once_and_stays_bounded():
    asked = []
    memo = Memo(lambda key: asked.append(key) or key.upper(), size=2, longest_key=3)
    assert [memo[key] for key in ("a", "a", "long", "long")] == ["A", "A", "LONG", "LONG"]
    assert asked == ["a", "long", "long"]
    assert [memo[key] for key in "bcdea"] == list("BCDEA")
    assert len(memo) <= 2
