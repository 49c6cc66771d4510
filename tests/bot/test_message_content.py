"""Messages whose subject is missing, forwarded, attached or added by an edit."""

import pytest

from s4lens_bot.intents import has_subject, is_review_request
from tests.bot.payloads import (
    ADMIN_ID,
    BOT_USER_ID,
    build_direct_message,
    build_forward_attachments,
    build_mention,
    build_shortcut,
)

SELECT = "SELECT * FROM konv INTO TABLE @DATA(rows)."


@pytest.mark.parametrize(
    "text",
    [
        "review the code above",
        "Hi, could you please have a look at Anna’s pricing report?",
        "check my program ZPRICES for S/4HANA",
        "can you check this?",
        "review please",
        "Is the select above a problem for pricing?",
        "Will this code survive the conversion?",
        "Is the snippet Tom posted earlier ready for go-live?",
    ],
)
def test_review_request_is_recognized(text):
    assert is_review_request(text)


@pytest.mark.parametrize(
    "text",
    [
        "How do I check my code for the longer material number?",
        "Check the credit limit: which function module now?",
        "The code above reads KONV. What replaces it?",
        "Is the availability check gone?",
        "what replaces konv",
    ],
)
def test_question_with_subject_is_not_review_request(text):
    assert has_subject(text) and not is_review_request(text)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("review the code above", "I found no ABAP in your message"),
        ("will this work in S/4?", "I cannot tell what that refers to"),
        ("any issues?", "I cannot tell what that refers to"),
        ("see above", "I cannot tell what that refers to"),
    ],
)
def test_message_without_subject_gets_no_answer(bot, text, expected):
    assert bot.request_reply(build_mention(text)).visible_text.startswith(expected)


def test_thread_history_supplies_follow_up_subject_but_not_code(bot):
    thread_ts = bot.request_reply(build_mention("What happened to KONV?")).thread
    assert (
        "PRCD_ELEMENTS"
        in bot.request_reply(build_mention("what replaces it?", thread_ts=thread_ts)).visible_text
    )
    assert (
        "no ABAP"
        in bot.request_reply(
            build_mention("review the code above", thread_ts=thread_ts)
        ).visible_text
    )


@pytest.mark.parametrize("comment", ["", "is this ok?", "review this"])
def test_forwarded_code_is_reviewed(bot, comment):
    reply = bot.request_reply(
        build_direct_message(comment, attachments=build_forward_attachments(f"```{SELECT}```"))
    )
    assert reply.visible_text.startswith("Your code: 1 error")


def test_shortcut_reviews_forwarded_file(bot):
    attachments = build_forward_attachments(
        "", files=[bot.slack.upload_file("z.abap", SELECT.encode())]
    )
    reply = bot.request_reply(
        build_shortcut("", bot.slack.create_response_url(), attachments=attachments)
    )
    assert reply.visible_text.startswith("z.abap: 1 error")


@pytest.mark.parametrize("comment", ["", "can you help with this?"])
def test_forwarded_question_is_answered(bot, comment):
    reply = bot.request_reply(
        build_mention(comment, attachments=build_forward_attachments("What replaces KONV?"))
    )
    assert "PRCD_ELEMENTS" in reply.visible_text


def test_forwarded_text_is_not_executed_as_command(bot):
    reply = bot.request_reply(
        build_mention("", user=ADMIN_ID, attachments=build_forward_attachments("remove konv.md"))
    )
    assert "no document named" not in reply.visible_text


def test_web_preview_is_ignored(bot):
    reply = bot.request_reply(build_mention("What replaces VBUK?", attachments=[{"text": SELECT}]))
    assert "VBAK" in reply.visible_text and "Your code" not in reply.visible_text


@pytest.mark.parametrize(
    ("name", "metadata"),
    [
        ("Untitled.sql", {}),
        ("Untitled.vb", {"mode": "snippet"}),
        ("Untitled.md", {"mode": "snippet"}),
        ("prices.log", {"mimetype": "text/plain"}),
    ],
)
def test_snippet_is_reviewed_regardless_of_suffix(bot, name, metadata):
    file = bot.slack.upload_file(name, SELECT.encode(), **metadata)
    reply = bot.request_reply(build_mention("fine for pricing?", files=[file]))
    assert reply.visible_text.startswith(f"{name}: 1 error")


@pytest.mark.parametrize("text", ["what is wrong here?", "What does this pricing dump mean?"])
def test_question_about_unsupported_attachment_gets_no_answer(bot, text):
    reply = bot.request_reply(
        build_mention(text, files=[bot.slack.upload_file("dump.png", b"\x89PNG")])
    )
    assert reply.visible_text.startswith("dump.png is not ABAP source")


@pytest.mark.parametrize(
    "markup", ["{}: add", "{}, add this", "hey {}, *add*", "@s4lens: add", "{} add guide.pdf"]
)
def test_command_is_recognized_after_salutation(bot, markup):
    payload = build_mention("", user=ADMIN_ID)
    payload["event"]["text"] = markup.format(f"<@{BOT_USER_ID}>")
    assert bot.request_reply(payload).visible_text.startswith("Attach the documents")


def test_mention_added_by_edit_is_answered(bot):
    reply = bot.request_reply(
        build_mention("What replaces KONV?", edited={"ts": "1800000001.000000"})
    )
    assert "PRCD_ELEMENTS" in reply.visible_text


def test_apostrophe_and_mention_in_code_hide_no_finding(bot):
    payload = build_mention(f"```WRITE 'it’s'. {SELECT}```")
    payload["event"]["text"] = payload["event"]["text"].replace("@DATA", "<@U0DATA>")
    assert "v_konv INTO TABLE @DATA(rows)" in bot.request_reply(payload).visible_text
