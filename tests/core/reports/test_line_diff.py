from difflib import unified_diff

from hypothesis import given
from hypothesis import strategies as st

from s4lens.reports.line_diff import iter_line_changes
from s4lens.reports.patch import render_diff


class AccessCountingList(list):
    access_count = 0

    def __getitem__(self, index):
        self.access_count += 1
        return super().__getitem__(index)


@given(st.lists(st.sampled_from("abcd")), st.lists(st.sampled_from("abcd")))
def test_changes_turn_old_lines_into_new_lines(old_lines, new_lines):
    lines = list(old_lines)
    for change in reversed(list(iter_line_changes(old_lines, new_lines))):
        lines[change.old_start : change.old_end] = new_lines[change.new_start : change.new_end]
    assert lines == new_lines


def test_line_access_count_is_linear():
    old_lines = AccessCountingList(["old", "a", "b", "a"] * 5000)
    new_lines = ["new", "added", "a", "b", "a"] * 5000
    assert len(list(iter_line_changes(old_lines, new_lines))) == 5000
    assert old_lines.access_count <= 2 * len(old_lines)


@given(st.lists(st.sampled_from(["keep"] * 5 + ["change", "insert", "delete"]), max_size=40))
def test_patch_equals_difflib_for_distinct_lines(operations):
    old_lines, new_lines = [], []
    for index, operation in enumerate(operations):
        if operation != "insert":
            old_lines.append(f"{index}\n")
        if operation != "delete":
            new_lines.append(f"{index}\n" if operation == "keep" else f"new {index}\n")
    patch = render_diff([("f", "".join(old_lines), "".join(new_lines))])
    assert list(patch) == list(unified_diff(old_lines, new_lines, "a/f", "b/f"))
