import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from s4lens import Assistant
from s4lens.domain.answers import Mode
from s4lens.errors import InputError
from tests.core.retrieval.corpus import DOCUMENTS, ingest_paths, list_file_names, write_documents

MULTI_HOP_QUESTION = (
    "How much notice must the supplier of the Kestrel battery give before raising prices?"
)


@pytest.mark.parametrize("mode", Mode)
def test_every_mode_returns_sorted_passages_whose_signals_sum_to_score(sample_assistant, mode):
    passages = sample_assistant.search(
        "which transaction records inspection results?", mode=mode
    ).passages
    assert list_file_names(passages)[0] == "quality.md"
    scores = [passage.score for passage in passages]
    assert scores == sorted(scores, reverse=True)
    for passage in passages:
        assert sum(passage.signals.values()) == pytest.approx(passage.score, abs=0.002)


def test_hop_retrieves_document_not_named_in_question(supply_chain_assistant):
    first_passage, second_passage = supply_chain_assistant.search(
        MULTI_HOP_QUESTION, top=2
    ).passages
    assert list_file_names([first_passage, second_passage]) == ["kestrel.md", "norrvik-cells.md"]
    assert (second_passage.hop.origin, second_passage.hop.entity) == (
        "Kestrel cargo bike > Parts",
        "norrvik cell",
    )


@pytest.mark.parametrize("mode", [Mode.GRAPH, Mode.PPR])
def test_note_number_links_documents(sample_assistant, mode):
    passages = sample_assistant.search("zfd01 is gone, what do we do?", top=3, mode=mode).passages
    assert list_file_names(passages)[0] == "desk.md"
    assert "switchboard.md" in list_file_names(passages)


def test_search_follows_successor_chain(sample_assistant):
    result = sample_assistant.search("what is the latest z_calc_one?", top=2)
    assert list_file_names(result.passages) == ["calculator.md", "calculator-again.md"]
    assert result.seeds == ("Z_CALC_ONE",)
    assert any({edge.head, edge.tail} == {"Z_CALC_ONE", "Z_CALC_TWO"} for edge in result.relations)


def test_search_returns_passage_per_named_object(sample_assistant):
    passages = sample_assistant.search("zqe51 and zold_price?", top=2).passages
    assert set(list_file_names(passages)) == {"quality.md", "pricing.md"}


@pytest.mark.parametrize(
    ("question", "expected_file", "signal"),
    [
        ("warehuose", "warehouse.md", "keywords"),
        ("0003100088", "warehouse.md", "keywords"),
        ("drugs in the car", "samples.md", "related words"),
    ],
)
def test_search_matches_typos_zero_padded_notes_and_related_words(
    sample_assistant, question, expected_file, signal
):
    top_passage = sample_assistant.search(question).passages[0]
    assert list_file_names([top_passage]) == [expected_file]
    assert top_passage.signals[signal] > 0


def test_paper_mode_uses_phrase_and_vector_seeds_and_rank_fusion(sample_assistant):
    result = sample_assistant.search("What happened to table ZOLD_PRICE?", top=2, mode=Mode.PAPER)
    assert "ZOLD_PRICE" in result.seeds and len(result.seeds) >= 5
    assert 0 < len(result.relations) <= 4
    assert list_file_names(result.passages)[0] == "pricing.md"
    assert result.passages[0].score == round(2 / 61, 4)


@pytest.mark.parametrize("mode", Mode)
@pytest.mark.parametrize("pattern", ["labs", "LABS/*.md", "docs\\labs\\"])
def test_source_filter_applies_in_every_mode(sample_assistant, mode, pattern):
    result = sample_assistant.search(
        "which transaction is not available?", mode=mode, sources=[pattern]
    )
    assert "quality.md" in list_file_names(result.passages)
    assert set(list_file_names(result.passages)) <= {"quality.md", "samples.md"}


def test_source_filter_applies_to_hop_targets(sample_assistant):
    assert list_file_names(sample_assistant.search("zfd01", sources=["Front*"]).passages) == [
        "desk.md"
    ]


@pytest.mark.parametrize(
    ("question", "options", "message"),
    [
        (" ", {}, "empty"),
        ("x" * 4001, {}, "4,001 characters"),
        ("konv", {"top": 0}, "from 1 to 100"),
        ("konv", {"mode": "psychic"}, "Unknown mode"),
        ("konv", {"sources": ["nowhere"]}, "No document matches nowhere"),
    ],
)
def test_invalid_input_raises_input_error(sample_assistant, question, options, message):
    with pytest.raises(InputError, match=message):
        sample_assistant.search(question, **options)


_SPECIAL_TOKENS = st.sampled_from(
    ['"', "*", "NEAR(", "AND", "-", "^", ":", "'", "_", "\ud800", "İ", "价"]
)


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(_SPECIAL_TOKENS | st.text(max_size=6) | st.just(" waves "), max_size=6).map("".join)
)
def test_special_characters_are_not_parsed_as_query_syntax(sample_assistant, text):
    question = f"{text}?"
    for mode in (Mode.GRAPH, Mode.KEYWORD, Mode.PPR):
        assert sample_assistant.search(question, mode=mode).question == question
    assert sample_assistant.ask(question).answer


def test_results_are_deduplicated_and_independent_of_ingest_order():
    write_documents("docs", DOCUMENTS | {"copy.md": DOCUMENTS["pricing.md"]})
    paths = sorted(Path("docs").rglob("*.md"))
    forward_assistant, reordered_assistant = (
        ingest_paths("a.db", *paths),
        ingest_paths("b.db", *paths[5:]),
    )
    reordered_assistant.search("warm the caches")
    reordered_assistant.ingest(*paths[4::-1])
    for question in ("what replaces zold_price?", "which note covers the telephone?"):
        for mode in Mode:
            result = forward_assistant.search(question, top=20, mode=mode)
            assert result == reordered_assistant.search(question, top=20, mode=mode)
            assert "pricing.md" not in list_file_names(result.passages)
        assert forward_assistant.ask(question) == reordered_assistant.ask(question)


def test_concurrent_searches_reflect_ingested_and_removed_documents(database):
    reader = Assistant(db=shutil.copy(database, "graph.db"), builtin=False)

    def search_top_file(_):
        return list_file_names(
            reader.search("who feeds the office cat?", mode=Mode.DENSE, top=1).passages
        )

    with ThreadPoolExecutor(4) as executor:
        (initial_file,) = {name for (name,) in executor.map(search_top_file, range(8))}
        write_documents(".", {"cat.md": "# Cat\n\nThe night porter feeds the office cat."})
        writer = ingest_paths("graph.db", "cat.md")
        assert list(executor.map(search_top_file, range(8))) == [["cat.md"]] * 8
        writer.remove_documents("cat.md")
        assert list(executor.map(search_top_file, range(8))) == [[initial_file]] * 8


def test_search_covers_user_and_builtin_graphs(database):
    assistant = Assistant(db=database)
    assert assistant.search("what replaces konv?").passages[0].source.startswith("builtin:")
    assert (
        list_file_names(assistant.search("what replaces zold_price?").passages)[0] == "pricing.md"
    )


@pytest.mark.parametrize("mode", Mode)
def test_empty_corpus_returns_no_passages(mode):
    assert Assistant(builtin=False).search("konv", mode=mode).passages == ()


@pytest.mark.parametrize(
    ("database_file_name", "unexpected_module"), [("none.db", "onnxruntime"), ("graph.db", "spacy")]
)
def test_ask_does_not_import_unneeded_modules(database, database_file_name, unexpected_module):
    script = (
        "import sys; from s4lens import Assistant;"
        "assert 'PRCD_ELEMENTS' in Assistant(db=sys.argv[1]).ask('what replaces konv?').answer;"
        "assert not {sys.argv[2], 'spacy', 'faiss', 'sqlite_utils'} & set(sys.modules)"
    )
    subprocess.run(
        [sys.executable, "-c", script, database.with_name(database_file_name), unexpected_module],
        check=True,
    )
