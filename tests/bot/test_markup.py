import pytest
from hypothesis import given
from hypothesis import strategies as st

from s4lens_bot.markup import (
    restore_host_variables,
    strip_emoji_and_italics,
    to_plain_text,
)
from tests.bot.payloads import escape_text


@given(st.text("<>&;@#!|:ampltgh ", max_size=30))
def test_escaped_text_round_trips(text):
    assert to_plain_text(f"{escape_text(text)} <@U0BOT>") == text.strip()


@pytest.mark.parametrize("prefix", ["<@U0BOT>: ", "<@U0BOT>, ", "<@U0BOT> - ", "<@U0BOT>:"])
def test_punctuation_after_leading_mention_is_removed(prefix):
    assert to_plain_text(f"{prefix}add") == "add"


@pytest.mark.parametrize("text", [":wave: hi", "* comment", "-1"])
def test_text_after_leading_mention_is_preserved(text):
    assert to_plain_text(f"<@U0BOT> {text}") == text


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("INTO TABLE <@U0DATA>(rows).", "INTO TABLE @DATA(rows)."),
        ("INTO <!subteam^S0A|@data>(row).", "INTO @DATA(row)."),
        ("INTO (<@U0A|anna>, <@U0B>)", "INTO (@anna, @variable)"),
        ("WHERE a = <!channel> AND b &gt; <!here|here>", "WHERE a = @channel AND b > @here"),
        ("<@U0BOT> ask <@U0A>", "ask"),
    ],
)
def test_mentions_in_host_variable_positions_are_restored(markup, expected):
    assert to_plain_text(restore_host_variables(markup)) == expected


def test_link_markup_is_converted_to_plain_text():
    markup = "<!here> <http://konv.info|konv.info> in <#C0A|sd>, <https://a.example/?b&amp;c>"
    assert to_plain_text(markup) == "konv.info in sd, https://a.example/?b&c"


@pytest.mark.parametrize(
    ("message", "question"),
    [
        ("What replaces _Z_OLD_PRICE_? :slightly_smiling_face:", "What replaces Z_OLD_PRICE?"),
        (":+1::skin-tone-2: Is _KONV_ _really gone_?", "Is KONV really gone?"),
        ("Is Z_OLD_ or CL_*_OLD or _SCOPE gone at 10:30:00?", None),
        ("What does DATA:rows:TYPE mean?", None),
    ],
)
def test_emoji_and_italic_markers_are_stripped(message, question):
    assert strip_emoji_and_italics(message) == (question or message)
