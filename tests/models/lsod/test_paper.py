"""The worked examples of Barbosa and Freire, and the method built from them."""

from collections import Counter

import pytest

from models.lsod import DetectorOptions, ObjectDetector
from models.lsod.bigrams import distant_bigrams, remove_rare_bigrams, rules_at_best_threshold
from models.lsod.prefix_tree import derive_rules, matches, p_value, significant_prefixes
from models.lsod.steps import finish
from models.lsod.vocabulary import frequent_words, tokenize, translate
from models.page import segment

FOODS = ["milk", "rice", "oats", "flour", "cream", "water", "honey", "stock", "beans", "sugar"]


def sentences(*texts):
    return [tuple(text.split()) for text in texts]


def test_example_1_keeps_frequent_words_and_types_the_rest():
    tokens = [tokenize("1 cup of water"), tokenize("10 cups of wine")]
    vocabulary = frequent_words(tokens, 1)
    assert [translate(line, vocabulary) for line in tokens] == sentences(
        "1-DIGIT cup LOWER", "2-DIGIT cup LOWER"
    )


def test_tokens_split_at_punctuation_and_numbers_are_never_words():
    tokens = tokenize("Canon 5D, 1/250 sec")
    assert translate(tokens, frequent_words([tokens], 100)) == (
        "canon",
        "ALPHANUM",
        "1-DIGIT",
        "3-DIGIT",
        "sec",
    )


def test_example_2_salt_follows_the_root_by_chance():
    assert p_value(7, 704, 0.01) == pytest.approx(0.51, abs=0.005)


def test_first_pruning_drops_a_branch_with_its_descendants():
    lines = sentences("1-DIGIT cup salt") * 40 + sentences("salt pepper") * 5
    assert list(significant_prefixes(lines, 0.05)) == sentences("1-DIGIT cup salt")


def test_second_pruning_keeps_a_prefix_that_its_children_do_not_exhaust():
    specific = sentences("1-DIGIT cup flour") * 30
    varied = [("1-DIGIT", "cup", f"food{number}") for number in range(60)]
    assert derive_rules(specific, 0.05) == sentences("1-DIGIT cup flour")
    assert derive_rules(specific + varied, 0.05) == sentences("1-DIGIT cup", "1-DIGIT cup flour")


@pytest.mark.parametrize("line", ["UPPER UPPER 4-DIGIT", "salt"])
def test_rules_of_one_symbol_or_of_types_alone_are_dropped(line):
    lines = sentences(line) * 30 + sentences("1-DIGIT cup LOWER LOWER LOWER") * 30
    assert tuple(line.split()) in significant_prefixes(lines, 0.05)
    assert tuple(line.split()) not in derive_rules(lines, 0.05)


def test_examples_3_and_4_removing_rare_bigrams_uncovers_the_year():
    lines = sentences(
        "UPPER UPPER conference 4-DIGIT",
        "UPPER UPPER conference using 4-DIGIT",
        "UPPER UPPER conference data 4-DIGIT",
    )
    counts = Counter(bigram for line in lines for bigram in distant_bigrams(line))
    assert counts["UPPER", "UPPER"] == counts["conference", "4-DIGIT"] == 3
    assert counts["conference", "using"] == counts["data", "4-DIGIT"] == 1
    shortened = [remove_rare_bigrams(line, counts, 2) for line in lines]
    assert derive_rules(lines, 0.05) == sentences("UPPER UPPER conference")
    assert derive_rules(shortened, 0.05) == sentences("UPPER UPPER conference 4-DIGIT")


def test_the_bigram_threshold_with_the_longest_rules_is_chosen():
    lines = [("UPPER", "UPPER", "conference", f"word{n}", "4-DIGIT") for n in range(50)]
    rules = finish(rules_at_best_threshold(lines, 0.05))
    assert rules == sentences("UPPER UPPER conference 4-DIGIT")


def test_example_5_a_rule_matches_at_the_start_and_then_at_any_distance():
    tokens = tokenize("John Johnson, Grammar Inference, In Grammar Conference, 2004")
    sentence = translate(tokens, {"confer"})
    assert sentence == ("UPPER",) * 5 + ("confer", "4-DIGIT")  # the paper prints two UPPER too many
    assert matches(("UPPER", "UPPER", "confer", "4-DIGIT"), sentence)
    assert not matches(("UPPER", "UPPER", "4-DIGIT", "confer"), sentence)
    assert not matches(("UPPER", "confer", "4-DIGIT"), sentence)


def test_one_matching_line_finds_the_object_and_only_that_line_is_located():
    detector = ObjectDetector(DetectorOptions("paper", vocabulary_size=1))
    detector.fit([f"2 cups {food}" for food in FOODS] + ["Salt"])
    page = segment("<p>Stir well.</p><ul><li>3 cups of barley</li><li>A pinch of salt</li></ul>")
    (line,) = detector.detect(page).lines
    assert (line.text, line.rule) == ("3 cups of barley", "1-DIGIT cup LOWER")
    assert detector.warnings == ['No rule covers 1 of the 11 object lines, such as "Salt".']


@pytest.mark.parametrize("markup", ["<ul><li>{}</ul>", "<div>{}</div>"])
def test_plain_rap_learns_a_rule_from_the_siblings_of_a_match(markup):
    detector = ObjectDetector(DetectorOptions("paper", vocabulary_size=2))
    detector.fit([f"2 cups {food}" for food in FOODS])
    items = ["1 cup barley", *(f"2 spoons {food}" for food in FOODS)]
    page = segment(
        "<p>Welcome</p>" + markup.format(("<li>" if "li" in markup else "<br>").join(items))
    )
    spoons = segment("<p>4 spoons mustard</p>")
    assert not detector.detect(spoons).found
    harvested = detector.harvest(page, detector.detect(page))
    assert harvested == items
    detector.augment(harvested, "site")
    assert detector.derive_all()
    assert detector.detect(spoons).found
    added = [rule.pattern for rule in detector.rules if rule.added_by_rap]
    assert added == ["1-DIGIT spoon LOWER"]
