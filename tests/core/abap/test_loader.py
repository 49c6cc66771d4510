from pathlib import Path

import pytest

from s4lens.abap import files, loader


def write_include_chain(directory, file_count, is_circular):
    directory.mkdir()
    for index in range(file_count):
        next_index = (index + 1) % file_count if is_circular else index + 1
        (directory / f"z{index}.abap").write_text(f"INCLUDE z{next_index}.\n")
    return sorted(directory.iterdir())


def count_calls_while_loading(paths, module, function_name):
    def record_call(*arguments):
        calls.append(arguments)
        return original_function(*arguments)

    original_function = getattr(module, function_name)
    calls, program_loader = [], loader.ProgramLoader()
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr(module, function_name, record_call)
        assert all(program_loader.load_program(path).related_units for path in paths)
    return len(calls)


@pytest.mark.parametrize("is_circular", [False, True])
def test_file_accesses_grow_linearly_with_include_chain(monkeypatch, is_circular):
    monkeypatch.setattr(loader, "MAX_RELATED_UNITS", 10)
    short_count, long_count = (
        count_calls_while_loading(
            write_include_chain(Path(str(size)), size, is_circular), loader, "_get_fingerprint"
        )
        for size in (30, 120)
    )
    assert long_count <= 4.2 * short_count


def test_program_larger_than_cache_is_not_parsed_for_each_file(monkeypatch):
    monkeypatch.setattr(loader, "_MAX_CACHED_CHARS", 50)
    paths = write_include_chain(Path("src"), 40, is_circular=True)
    assert count_calls_while_loading(paths, files, "create_unit") <= 3 * len(paths)
