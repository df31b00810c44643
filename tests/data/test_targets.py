"""The target, and the columns that weight, group and order the rows."""

import pytest


def table(targets):
    return "x,y\n" + "".join(f"{row}.5,{target}\n" for row, target in enumerate(targets))


@pytest.mark.parametrize(
    ("targets", "classes"),
    [
        (["b", "a", "c"], ("a", "b", "c")),
        ([-1, 1.5, -1], ("-1", "1.5")),
        ([0.5, 1, 2], ()),
        ([0.1, 0.1], ()),
        (range(5, 26), ()),
    ],
)
def test_the_task_follows_from_the_target(load, targets, classes):
    assert load(table(targets)).schema.classes == classes


def test_whole_numbers_that_could_be_either_need_a_task(load, refusal):
    text = table([42, 3, 7])
    assert "--task" in refusal(text)[0]
    assert load(text, "dataset.task=classification").y.tolist() == [2, 0, 1]
    assert load(text, "dataset.task=regression").y.tolist() == [42, 3, 7]


def test_amounts_forced_to_be_classes_are_refused_unless_they_are_codes(load, refusal):
    text, forced = table([k / 4 for k in range(21)]), "dataset.task=classification"
    message, (as_codes,) = refusal(text, forced)
    assert "--task regression" in message
    assert len(load(text, forced, as_codes).schema.classes) == 21


def test_rows_with_no_target_are_dropped_and_counted(load):
    data = load(table(["a", "", "NA", "b"]))
    assert data.X[:, 0].tolist() == [0.5, 3.5]
    assert "Dropped 2 rows with no target." in data.reading.lines()


def test_a_row_of_nothing_but_markers_is_counted_too(load):
    assert load(table([0, "NA", 1] * 5000) + "NA,NA\n").reading.dropped_rows == 5001


def test_labels_that_differ_in_case_get_a_message(load, refusal):
    text = table(["yes", "no", "Yes", "yes"])
    message, (merge, keep) = refusal(text)
    assert "row 4, column 'y'" in message
    assert load(text, merge).schema.classes == ("no", "yes")
    assert load(text, keep).schema.classes == ("Yes", "no", "yes")


@pytest.mark.parametrize(
    ("targets", "setting", "cause"),
    [
        (["a", "a"], "seed=0", "one class"),
        (["", ""], "seed=0", "missing in every row"),
        ([0.5, "inf"], "seed=0", "row 3, column 'y': the target is infinite"),
        (["a", "b"], "dataset.task=regression", "regression needs numbers"),
        ([f"c{k}" for k in range(1001)], "seed=0", "the limit is 1,000"),
    ],
)
def test_a_target_that_cannot_be_learnt_is_refused(refusal, targets, setting, cause):
    assert cause in refusal(table(targets), setting)[0]


def test_weight_group_and_time_are_not_features(load):
    text = "x,w,who,day,y\n1,2,ann,2024-01-02,a\n2,0,bo,2024-01-01,b\n3,1,ann,2024-01-03,a\n"
    data = load(text, "dataset.weight=w", "split.group=who", "dataset.drop=day")
    assert (data.schema.names, list(data.weight), list(data.group)) == (["x"], [2, 0, 1], [0, 1, 0])
    data = load(text, "split.time=day")
    assert "day" not in data.schema.names
    assert data.time.argsort().tolist() == [1, 0, 2]


@pytest.mark.parametrize(("cell", "cause"), [("-1", "negative"), ("", "missing"), ("a", "number")])
def test_a_bad_weight_is_named(refusal, cell, cause):
    message, _ = refusal(f"x,w,y\n1,1,a\n2,{cell},b\n3,1,b\n", "dataset.weight=w")
    assert "row 3, column 'w'" in message
    assert cause in message


def test_a_test_file_is_matched_by_name_and_kept_apart(load, refusal, tmp_path):
    train, test = "Id,x,c,y\n1,1,p,a\n2,2,q,b\n3,3,q,b\n", tmp_path / "test.csv"
    test.write_text("y;c;x;Id\nb;r;4;1\n;p;5;2\n")
    data = load(train, f"split.test_source={test}")
    assert (data.given_test_rows, data.X[-1].tolist(), data.y[-1]) == (1, [4, 2], 1)

    test.write_text("Id,x,c,y\n1,4,p,a\n2,oops,p,a\n3,5,p,b\n")
    message, advice = refusal(train, f"split.test_source={test}")
    assert "test.csv, row 3, column 'x'" in message
    assert len(load(train, f"split.test_source={test}", advice[1]).y) == 5

    test.write_text("x,y\n4,a\n")
    assert "'c'" in refusal(train, f"split.test_source={test}")[0]
