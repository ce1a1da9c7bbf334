import pytest


@pytest.mark.parametrize("odd", ["North", "NORTH", "north.", "ｎｏｒｔｈ"])
@pytest.mark.parametrize("size", [2, 2000])
def test_a_word_spelt_in_two_ways_is_one_label(column, odd, size):
    found, notes = column([odd, *["north", "south"] * size, "NA"])
    assert found.value_counts().to_dict() == {"north": size + 1, "south": size}
    assert f"“{odd}” as “north”, in row 2" in notes
    assert column([odd, "north", "north"], types={"v": "text"})[0][0] == odd


@pytest.mark.parametrize(
    "cells",
    [
        ["AA", "Aa", "aa"],
        ["AABB", "AaBb", "aabb"],
        ["Co", "CO"],
        ["a", "A"],
        ["abc1", "ABC1"],
        ["xKq", "XkQ"],
    ],
)
def test_case_tells_symbols_genotypes_and_identifiers_apart(column, cells):
    assert column(cells)[0].tolist() == cells
