from litmus_suites.statistics import exact_paired_p, wilson


def test_the_statistics_match_their_textbook_values():
    assert wilson(1, 2) == (0.0945, 0.9055)
    assert wilson(8, 8) == (0.6756, 1.0)
    assert [exact_paired_p(*pair) for pair in [(0, 0), (1, 0), (6, 0), (9, 1)]] == [1, 1, 2 / 64, 22 / 1024]
