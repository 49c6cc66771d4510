import pytest
from lsprotocol import types

from s4lens import Assistant
from tests.lsp_server.editor_client import KONV_READ, wait_until

pytestmark = pytest.mark.asyncio(loop_scope="session")


def get_edits(action):
    (change,) = action.edit.document_changes
    return change.edits


async def test_quick_fix_is_first_and_has_document_version(editor):
    document = await editor.open_document("untitled:fix", "WRITE '😋'. DATA kind TYPE vbtyp.\n")
    fix = (await document.request_code_actions("vbtyp", ["quickfix"]))[0]
    assert fix.is_preferred
    assert fix.edit.document_changes[0].text_document.version == 1

    document.apply_edits(*get_edits(fix))
    assert document.buffer.text.lower() == "write '😋'. data kind type vbtypl.\n"
    await wait_until(lambda: not document.diagnostics)


async def test_unsafe_quick_fix_shows_its_reason(editor):
    document = await editor.open_document("untitled:reason", "SELECT kwert FROM konv INTO TABLE t.")
    fix = (await document.request_code_actions("konv", ["quickfix"]))[0]
    assert fix.title.startswith("Read PRCD_ELEMENTS (check the result): KWERT may have another")
    assert not fix.is_preferred


async def test_fix_all_matches_fix_source_and_edits_only_changed_lines(editor):
    text = "DATA one TYPE vbtyp.\r\nWRITE one.\r\nDATA two TYPE vbtyp."
    document = await editor.open_document("untitled:fix-all", text)
    (fix_all_action,) = await document.request_code_actions("WRITE", ["source.migrate.s4lens"])
    assert [edit.range.start.line for edit in get_edits(fix_all_action)] == [0, 2]

    document.apply_edits(*get_edits(fix_all_action))
    assert document.buffer.text == Assistant().fix_source(text) != text
    assert await document.request_code_actions("WRITE", ["source.migrate.s4lens"]) == []


@pytest.mark.parametrize("trigger_kind", [None, *types.CodeActionTriggerKind])
async def test_general_fix_all_returns_no_action(editor, trigger_kind):
    document = await editor.open_document("untitled:general-fix-all", "DATA kind TYPE vbtyp.")
    assert await document.request_code_actions("DATA", ["source.fixAll"], trigger_kind) == []


@pytest.mark.parametrize(
    ("only", "trigger_name", "expected_kinds"),
    [
        (["source"], "Automatic", []),
        (["source"], "Invoked", ["source.migrate.s4lens"]),
        (None, "Automatic", []),
        (None, "Invoked", ["source.migrate.s4lens"]),
        (["quickfix"], "Invoked", []),
        (["source.migrate.s4lens"], "Automatic", ["source.migrate.s4lens"]),
        (["source.fixAll.s4lens"], "Automatic", ["source.fixAll.s4lens"]),
    ],
)
async def test_whole_file_fix_requires_explicit_request(editor, only, trigger_name, expected_kinds):
    document = await editor.open_document(
        "untitled:explicit-fix-all", "DATA kind TYPE vbtyp.\nWRITE kind."
    )
    actions = await document.request_code_actions(
        "WRITE", only, types.CodeActionTriggerKind[trigger_name]
    )
    assert [action.kind for action in actions] == expected_kinds
    assert set(expected_kinds) <= set(editor.capabilities.code_action_provider.code_action_kinds)


@pytest.mark.parametrize(
    "text",
    [
        KONV_READ,
        'SELECT kwert FROM konv " it\'s "old"\r\n  INTO TABLE amounts WHERE kschl = \'"\'.',
        "SELECT kwert FROM konv INTO TABLE amounts WHERE kschl = '\"'.",
    ],
)
async def test_accept_action_suppresses_finding(editor, text):
    document = await editor.open_document("untitled:accept", text)
    (accept_action,) = [
        action for action in await document.request_code_actions("konv") if "Accept" in action.title
    ]
    assert not accept_action.is_preferred

    document.apply_edits(*get_edits(accept_action))
    assert '"#EC CI_DB_OPERATION_OK[2220005]' in document.buffer.text
    await wait_until(lambda: not document.diagnostics)


async def test_statement_without_findings_has_no_actions(editor):
    document = await editor.open_document("untitled:sound", f"{KONV_READ}DATA line TYPE konv.\n")
    assert await document.request_code_actions("DATA", ["quickfix"]) == []


async def test_inlay_hints_list_successors_and_can_be_disabled(editor, tmp_path):
    text = f"{KONV_READ}DATA line TYPE konv.\n"
    document = await editor.open_document("untitled:inlay", text)
    (hint,) = await document.request_inlay_hints()
    assert (hint.position, hint.label) == (
        document.find_range("konv").end,
        "→ PRCD_ELEMENTS, V_KONV",
    )
    assert await document.request_inlay_hints(first_line=1) == []
    (hint,) = await (
        await editor.open_document("untitled:call", "CALL TRANSACTION 'MB1B'.")
    ).request_inlay_hints()
    assert hint.position.character == len("CALL TRANSACTION 'MB1B'")

    (tmp_path / "s4lens.toml").write_text("inlay_hints = false")
    assert (
        await (await editor.open_document(tmp_path / "zx.abap", text)).request_inlay_hints() == []
    )
