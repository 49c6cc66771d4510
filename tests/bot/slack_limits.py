"""Validation of messages and views against Slack's limits, with Slack's error codes."""

import json

from slack_sdk.errors import SlackObjectFormationError
from slack_sdk.models.blocks import Block

MAX_MESSAGE_BLOCKS, MAX_VIEW_BLOCKS = 50, 100
MAX_BLOCK_CHARACTERS = 3000  # documented for sections, and applied to rich text too
# Documented for markdown blocks. Users report a limit near 13,000 for all block types.
MAX_TOTAL_BLOCK_CHARACTERS = 12_000
MAX_TEXT_CHARACTERS = 4000  # chat.postMessage splits longer text


def get_message_error(message):
    blocks, text = message.get("blocks") or [], message.get("text") or ""
    if not blocks and not text:
        return "no_text"
    if len(text) > MAX_TEXT_CHARACTERS:
        return "msg_too_long"
    if len(json.dumps(blocks, ensure_ascii=False)) > MAX_TOTAL_BLOCK_CHARACTERS:
        return "msg_blocks_too_long"
    return _get_blocks_error(blocks, MAX_MESSAGE_BLOCKS)


def get_view_error(view):
    return _get_blocks_error(view["blocks"], MAX_VIEW_BLOCKS)


def _get_blocks_error(blocks, max_block_count):
    return (
        None
        if len(blocks) <= max_block_count and all(map(_is_valid_block, blocks))
        else "invalid_blocks"
    )


def _is_valid_block(block):
    try:
        Block.parse(block).to_dict()  # the SDK's models validate header and button limits
    except SlackObjectFormationError, AttributeError:
        return False
    texts = [
        element["text"]
        for element in iter_json_objects(block)
        if isinstance(element.get("text"), str)
    ]
    action_ids = [
        element["action_id"] for element in iter_json_objects(block) if "action_id" in element
    ]
    has_empty_list = any(element.get("elements") == [] for element in iter_json_objects(block))
    is_within_limit = sum(map(len, texts)) <= MAX_BLOCK_CHARACTERS
    return (
        all(texts)
        and is_within_limit
        and len(set(action_ids)) == len(action_ids)
        and not has_empty_list
    )


def iter_json_objects(value):
    """Yield every dict in the JSON `value`, recursively, including `value` itself."""
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    for child in value if isinstance(value, list) else ():
        yield from iter_json_objects(child)
