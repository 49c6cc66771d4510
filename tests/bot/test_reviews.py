"""End-to-end tests of code reviews and downloads, over both transports."""

import pytest

from s4lens_bot.code_review import MAX_SOURCE_BYTES
from tests.bot.payloads import build_direct_message, build_mention, build_shortcut
from tests.bot.slack_server import BOT_TOKEN, FakeSlackServer

PROGRAM = """REPORT zsecret_margin.
* SELECT * FROM vbuk INTO TABLE @DATA(commented).
SELECT * FROM konv INTO TABLE @DATA(prices) WHERE kbetr > 0 AND knumv = @<row>-knumv.
"""


def test_pasted_code_gets_findings_and_fixes_and_is_not_persisted(bot):
    reply = bot.request_reply(build_mention(f"is this fine? ```{PROGRAM}```"))
    assert "Your code: 1 error" in reply.visible_text
    assert "Error, line 3" in reply.visible_text
    assert "kbetr > 0 AND knumv = @<row>-knumv." in reply.visible_text
    assert "+ SELECT * FROM v_konv" in reply.visible_text
    assert "VBUK" not in reply.visible_text
    assert not any(b"zsecret" in file.read_bytes() for file in bot.database.parent.iterdir())
    assert "zsecret" not in bot.log


def test_suppressed_and_unjudged_statements_are_counted_and_listed(bot):
    code = 'SELECT * FROM konv INTO TABLE t. "#EC CI_DB_OPERATION_OK[2220005]\nDELETE FROM (name).'
    text = bot.request_reply(build_direct_message(f"```{code}```")).visible_text
    assert "1 finding suppressed by pseudo-comments. 1 statement not judged." in text
    assert "Line 1: Error suppressed by a pseudo-comment: Table KONV" in text


def test_compatible_code_reports_no_findings(bot):
    reply = bot.request_reply(
        build_direct_message("SELECT * FROM mara INTO TABLE @DATA(materials).")
    )
    assert reply.visible_text == "Your code: no findings in 1 line."


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("zmargin.prog.abap", PROGRAM.encode()),
        ("ZMARGIN.TXT", PROGRAM.replace("\n", "\r\n").encode("utf-16")),
        ("Untitled", f'{PROGRAM}" Größe'.encode("cp1252")),
    ],
)
def test_attached_file_is_reviewed(bot, name, data):
    reply = bot.request_reply(build_direct_message("", files=[bot.slack.upload_file(name, data)]))
    assert reply.visible_text.startswith(f"{name}: 1 error")
    assert "Error, line 3" in reply.visible_text
    assert bot.slack.downloads[-1][1] == f"Bearer {BOT_TOKEN}"


def test_file_without_metadata_is_resolved_by_id(bot):
    file_reference = {"id": bot.slack.upload_file("z.abap", PROGRAM.encode())["id"]}
    reply = bot.request_reply(
        build_mention("", files=[file_reference | {"file_access": "check_file_info"}])
    )
    assert reply.visible_text.startswith("z.abap: 1 error")


def test_shortcut_review_is_ephemeral(bot):
    reply = bot.request_reply(build_shortcut(f"```{PROGRAM}```", bot.slack.create_response_url()))
    assert reply.is_ephemeral
    assert "1 error" in reply.visible_text
    assert (
        "no ABAP"
        in bot.request_reply(
            build_shortcut("Lunch at noon?", bot.slack.create_response_url())
        ).visible_text
    )


def test_long_review_continues_in_direct_message_without_truncation(bot):
    tables = ("konv", "vbuk", "vbup")
    code = "".join(f"SELECT * FROM {table} INTO TABLE @rows.\n" for table in tables * 400)
    file = bot.slack.upload_file(
        "zlong.abap", f"{code}SELECT * FROM (name) INTO TABLE @rows.".encode()
    )
    payload = build_shortcut("", bot.slack.create_response_url(), files=[file])
    replies = bot.request_replies(
        payload, is_last_reply=lambda message: "Not judged" in message.visible_text
    )
    assert replies[4].visible_text == "The rest is in your direct messages."
    assert (replies[-1].method, replies[-1].channel) == ("chat.postMessage", payload["user"]["id"])
    assert "".join(reply.visible_text for reply in replies).count("+ SELECT * FROM v_konv") == 400


@pytest.mark.parametrize("name", ["guide.pdf", "notes.txt"])
def test_document_is_not_classified_as_code(bot, name):
    file = bot.slack.upload_file(name, b"We select the tables next week.")
    assert (
        f"{name} is not ABAP source"
        in bot.request_reply(build_mention("", files=[file])).visible_text
    )


@pytest.mark.parametrize("declared_size", [MAX_SOURCE_BYTES + 1, 10])
def test_oversized_file_is_rejected_regardless_of_declared_size(bot, declared_size):
    file = bot.slack.upload_file("big.abap", b" " * (MAX_SOURCE_BYTES + 1), size=declared_size)
    assert "limit of 2 MB" in bot.request_reply(build_mention("", files=[file])).visible_text


@pytest.mark.parametrize(
    "download_response",
    [
        (200, {"Content-Type": "text/html"}, b"<html>Sign in</html>"),
        (200, {"Content-Length": len(PROGRAM)}, PROGRAM[:20].encode()),
        (403, {}, b""),
    ],
)
def test_failed_download_is_not_reviewed(bot, download_response):
    file = bot.slack.upload_file("z.abap", PROGRAM.encode(), download_response)
    assert (
        "could not download z.abap"
        in bot.request_reply(build_mention("", files=[file])).visible_text
    )


def test_token_is_not_sent_to_other_servers(bot):
    with FakeSlackServer() as other_server:
        external_file = other_server.upload_file("z.abap", PROGRAM.encode())
        redirect_response = (302, {"Location": external_file["url_private_download"]}, b"")
        redirected_file = bot.slack.upload_file("z.abap", PROGRAM.encode(), redirect_response)
        assert (
            "not stored in Slack"
            in bot.request_reply(build_mention("", files=[external_file])).visible_text
        )
        assert (
            "could not download"
            in bot.request_reply(build_mention("", files=[redirected_file])).visible_text
        )
    assert other_server.downloads == []
