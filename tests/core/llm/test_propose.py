import json
import subprocess
from pathlib import Path

import pytest

from s4lens import Assistant
from s4lens.errors import InputError
from tests.core.llm.mock_server import HttpErrorResponse
from tests.core.retrieval.corpus import run_cli

LEGACY_SOURCE = """\
REPORT zdemo.
DATA category TYPE vbtyp.
EXEC SQL.
  SELECT mblnr INTO :document FROM mkpf WHERE mjahr = :year
ENDEXEC.
WRITE 'Größe'.
"""
MIGRATED_STATEMENT = "SELECT SINGLE mblnr FROM mkpf\n  WHERE mjahr = @year INTO @document."


def wrap_in_code_fence(code):
    return f"Here it is:\n```abap\n{code}\n```"


@pytest.fixture
def source_file():
    (path := Path("zdemo.prog.abap")).write_bytes(LEGACY_SOURCE.replace("\n", "\r\n").encode())
    return path


def test_propose_prints_applicable_diff_without_modifying_file(llm, source_file):
    llm.set_responses(wrap_in_code_fence(MIGRATED_STATEMENT))
    original_bytes = source_file.read_bytes()
    result = run_cli("propose", source_file)
    assert result.exit_code == 0 and source_file.read_bytes() == original_bytes
    assert "Line 3 (native-sql, MKPF): drafted by the LLM" in result.stderr
    subprocess.run(["git", "apply"], input=result.stdout_bytes, check=True, capture_output=True)
    expected_source = (
        f"REPORT zdemo.\nDATA category TYPE vbtypl.\n{MIGRATED_STATEMENT}\nWRITE 'Größe'.\n"
    )
    assert source_file.read_bytes() == expected_source.replace("\n", "\r\n").encode()
    (request,) = llm.requests  # VBTYP has a safe fix, so it needs no LLM request
    assert request.data["code"].startswith("EXEC SQL.") and "WRITE" in request.data["after"]
    assert request.data["guides"] and all(
        finding["evidence"] for finding in request.data["findings"]
    )


def test_apply_preserves_encoding(llm, source_file):
    llm.set_responses(wrap_in_code_fence(MIGRATED_STATEMENT))
    source_file.write_text(LEGACY_SOURCE, encoding="utf-16")
    result = json.loads(run_cli("propose", source_file, "--apply", "--format", "json").stdout)
    assert (
        MIGRATED_STATEMENT in source_file.read_text(encoding="utf-16")
        and not Assistant().check(source_file).findings
    )
    assert result["applied"] and not result["remaining"] and "+SELECT SINGLE" in result["diff"]


@pytest.mark.parametrize(
    ("response", "expected_reason"),
    [
        ("Just read MATDOC.", "not one block"),
        ("CANNOT", "no way"),
        (wrap_in_code_fence("* EXEC SQL."), "only removes"),
        (wrap_in_code_fence(MIGRATED_STATEMENT + ' "#EC CI_EXECSQL'), "pseudo-comment"),
        (wrap_in_code_fence(MIGRATED_STATEMENT + ' " note 7654321'), "a note"),
        (wrap_in_code_fence(MIGRATED_STATEMENT[:-1]), "does not end"),
        (wrap_in_code_fence(MIGRATED_STATEMENT + '"\u202e'), "cannot be seen"),
        (wrap_in_code_fence(f"IF year > 0.\n{MIGRATED_STATEMENT}"), "blocks"),
        (wrap_in_code_fence(MIGRATED_STATEMENT.replace("SINGLE ", "")), "blocks"),
        (wrap_in_code_fence("SELECT SINGLE mblnr FROM mkpf INTO @document."), "WHERE"),
        (wrap_in_code_fence(MIGRATED_STATEMENT.replace("mkpf", "mkpf_new")), "MKPF_NEW"),
        (wrap_in_code_fence(f"{MIGRATED_STATEMENT}\nCALL FUNCTION 'Z_SEND_AWAY'."), "Z_SEND_AWAY"),
        (wrap_in_code_fence(MIGRATED_STATEMENT.replace("mkpf", "(source)")), "run time"),
        (wrap_in_code_fence(f"{MIGRATED_STATEMENT}\nDATA other TYPE vbtyp."), "new finding"),
        (wrap_in_code_fence("\n".join(LEGACY_SOURCE.split("\n")[2:5])), "removes no finding"),
    ],
)
def test_invalid_draft_is_excluded_from_diff(llm, source_file, response, expected_reason):
    llm.set_responses(response)
    proposal = Assistant().propose_migration(source_file)
    assert expected_reason in proposal.attempts[0].refusal
    assert proposal.after == proposal.before.replace("vbtyp", "vbtypl")
    assert len(proposal.remaining) == 2


@pytest.mark.parametrize(
    ("code", "expected_reason"),
    [
        ("SELECT * FROM v_konv WHERE knumv = @n INTO TABLE @DATA(other).", "drops a variable"),
        ("DELETE FROM prcd_elements WHERE knumv = @n. DATA(rows) = 1.", "only reads"),
    ],
)
def test_draft_that_changes_read_semantics_is_rejected(llm, source_file, code, expected_reason):
    source_file.write_text(
        "SELECT * FROM konv CLIENT SPECIFIED WHERE knumv = @n INTO TABLE @DATA(rows)."
    )
    llm.set_responses(wrap_in_code_fence(code))
    assert expected_reason in Assistant().propose_migration(source_file).attempts[0].refusal


@pytest.mark.parametrize("slug", ["goods-movement-transactions", "native-sql"])
def test_draft_matching_guide_example_is_accepted(llm, source_file, slug):
    topic = Assistant().get_topic(slug)
    source_file.write_text(topic.before)
    llm.set_responses(wrap_in_code_fence(topic.after))
    assert Assistant().propose_migration(source_file).after.strip() == topic.after.strip()


def test_retry_prompt_includes_rejection_reason(llm, source_file):
    llm.set_responses(
        wrap_in_code_fence(MIGRATED_STATEMENT[:-1]), wrap_in_code_fence(MIGRATED_STATEMENT)
    )
    assert not Assistant().propose_migration(source_file).remaining
    assert "does not end" in llm.requests[1].data["why_it_was_refused"]


def test_statements_are_drafted_separately(llm, source_file):
    source_file.write_text(
        LEGACY_SOURCE + LEGACY_SOURCE.split("\n", 2)[2].replace("year", "period")
    )
    llm.set_responses(
        lambda request: wrap_in_code_fence(
            MIGRATED_STATEMENT.replace("year", "period")
            if "period" in request.data["code"]
            else MIGRATED_STATEMENT
        )
    )
    proposed_source = Assistant().propose_migration(source_file).after
    assert (
        proposed_source.index("@year")
        < proposed_source.index("WRITE")
        < proposed_source.index("@period")
    )


def test_endpoint_error_leaves_file_unmodified(llm, source_file):
    llm.set_responses(HttpErrorResponse(401))
    original_bytes = source_file.read_bytes()
    result = run_cli("propose", source_file, "--apply")
    assert (
        result.exit_code == 2
        and "401" in result.stderr
        and source_file.read_bytes() == original_bytes
    )


def test_file_without_findings_sends_no_llm_request(llm, source_file):
    source_file.write_text("WRITE 1.\n")
    result = run_cli("propose", source_file)
    assert (result.exit_code, result.stdout, llm.requests) == (0, "", [])


def test_directory_and_excluded_file_are_rejected(llm, source_file):
    for assistant, path in ((Assistant(), "."), (Assistant(exclude="z*"), source_file)):
        with pytest.raises(InputError, match="no source, or excluded"):
            assistant.propose_migration(path)


def test_propose_requires_llm_url(source_file):
    result = run_cli("propose", source_file)
    assert result.exit_code == 2 and "S4LENS_LLM_URL" in result.stderr
