"""Tests of the `add`, `remove` and `documents` commands, with the real parser and embedder."""

from s4lens import Assistant
from tests.bot.bot_process import run_bot
from tests.bot.payloads import (
    ADMIN_ID,
    build_direct_message,
    build_home_opened_event,
    build_mention,
)
from tests.bot.slack_limits import iter_json_objects

GUIDE = b"""---
title: Pricing <!here> guide
url: https://wiki.example.com/pricing
---
Function module Z_OLD_PRICE is obsolete, so tell <@U0BOSS> and call ZCL_PRICING instead.
"""
QUESTION = "What replaces Z_OLD_PRICE?"


def test_answers_reflect_documents_added_and_removed_by_admin(tmp_path):
    with run_bot(tmp_path / "graph.db") as bot:

        def send_as_admin(text, **fields):
            return bot.request_reply(
                build_direct_message(text, user=ADMIN_ID, **fields)
            ).visible_text

        guide, corrupt_file = (
            bot.slack.upload_file("pricing.md", GUIDE),
            bot.slack.upload_file("a.docx", b"no"),
        )
        assert "ZCL_PRICING" not in bot.request_reply(build_mention(QUESTION)).visible_text
        assert "Only admins" in bot.request_reply(build_mention("add", files=[guide])).visible_text
        assert "did not read" in send_as_admin("Add-on list attached. Is KONV gone?", files=[guide])
        assert bot.slack.downloads == []

        report_lines = send_as_admin("add", files=[corrupt_file, guide]).split("\n")
        assert report_lines[0].startswith("Could not read a.docx: The file is damaged")
        assert report_lines[1] == "Added pricing.md."
        assert "unchanged" in send_as_admin("Add this, please", files=[guide])
        answer = bot.request_reply(build_mention(QUESTION))
        assert "ZCL_PRICING" in answer.visible_text
        assert "<@" not in str(answer.fields) and "<!" not in str(answer.fields)
        links = [
            (element["url"], element["text"])
            for element in iter_json_objects(answer.blocks)
            if "url" in element
        ]
        assert ("https://wiki.example.com/pricing", "wiki.example.com") in links
        assert "pricing.md" in bot.request_reply(build_home_opened_event()).visible_text

        assert "Only admins" in bot.request_reply(build_mention("remove pricing.md")).visible_text
        assert "no document named ." in send_as_admin("remove .")
        assert send_as_admin("remove `Pricing.md`") == "Removed pricing.md."
        assert "ZCL_PRICING" not in bot.request_reply(build_mention(QUESTION)).visible_text
    assert Assistant(db=bot.database).list_sources() == []
    assert "ZCL_PRICING" not in bot.log


def test_list_and_remove_commands_omit_server_paths(tmp_path):
    directory = tmp_path / "private-folder"
    for team, title in (("sales", "Sales"), ("finance", "Finance")):
        (directory / team).mkdir(parents=True)
        text = f"# {title}\n\nTable Z{team.upper()}_OLD is replaced by Z{team.upper()}_NEW."
        (directory / team / "guide.md").write_text(text)
    assistant = Assistant(db=tmp_path / "graph.db")
    assistant.ingest(directory)
    with run_bot(tmp_path / "graph.db") as bot:
        assert (
            "ZSALES_NEW"
            in bot.request_reply(build_mention("What replaces ZSALES_OLD?")).visible_text
        )
        assert "• Sales (guide.md)" in bot.request_reply(build_mention("documents")).visible_text
        assert (
            "removed none"
            in bot.request_reply(build_mention("remove guide.md", user=ADMIN_ID)).visible_text
        )
        assert (
            "Removed"
            in bot.request_reply(build_mention("remove sales", user=ADMIN_ID)).visible_text
        )
    assert [source.title for source in assistant.list_sources()] == ["Finance"]
    assert not any("private-folder" in str(message.fields) for message in bot.slack.messages)


def test_answer_and_review_show_both_conflicting_documents_with_dates(tmp_path):
    (tmp_path / "retire.md").write_text(
        "Date: 2025-01-10\n\nFunction module Z_OLD_PRICE is obsolete, call ZCL_PRICING instead.\n"
    )
    (tmp_path / "keep.md").write_text(
        "Date: 2026-06-10\n\nWe decided to keep function module Z_OLD_PRICE after all.\n"
    )
    Assistant(db=tmp_path / "graph.db").ingest(tmp_path / "retire.md", tmp_path / "keep.md")
    with run_bot(tmp_path / "graph.db") as bot:
        for text in ("Is Z_OLD_PRICE obsolete?", "```CALL FUNCTION 'Z_OLD_PRICE'.```"):
            reply = bot.request_reply(build_mention(text)).visible_text
            assert "According to retire.md (2025-01-10)" in reply
            assert "keep.md (2026-06-10)" in reply
            assert str(tmp_path) not in reply
