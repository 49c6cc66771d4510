"""The Bolt app, whose listeners acknowledge requests and submit them to the dispatcher."""

import logging
from collections.abc import Callable

from slack_bolt import Ack, App
from slack_bolt.authorization import AuthorizeResult

from s4lens_bot import requests
from s4lens_bot.dispatch import RequestDispatcher, RequestHandler
from s4lens_bot.handlers import RequestHandlers
from s4lens_bot.manifest import REVIEW_SHORTCUT_ID, SLASH_COMMAND
from s4lens_bot.requests import SlackRequest
from s4lens_bot.views import answers
from s4lens_bot.views.blocks import Json
from s4lens_bot.workspace import SlackWorkspace

log = logging.getLogger(__name__)


def build_app(
    workspace: SlackWorkspace,
    handlers: RequestHandlers,
    dispatcher: RequestDispatcher,
    signing_secret: str = "",
) -> App:
    """Build the Bolt app for `workspace`.

    Its listeners submit requests to `dispatcher` with the matching method of `handlers`, and ignore
    irrelevant events such as bots' messages. `signing_secret` verifies request signatures in HTTP
    mode.
    """

    def create_listener(
        parse_request: Callable[[SlackWorkspace, Json], SlackRequest],
        handler: RequestHandler,
        event_filter: Callable[[Json], bool] | None = None,
    ) -> Callable[..., None]:
        def submit_request(ack: Ack, body: Json) -> None:
            ack()
            if event_filter is None or event_filter(body["event"]):
                dispatcher.submit(parse_request(workspace, body), handler, handlers.access_policy)

        return submit_request

    app = _create_bolt_app(workspace, signing_secret)
    app.event("app_mention")(
        create_listener(
            requests.parse_message_event, handlers.handle_message, requests.is_user_message
        )
    )
    app.event("message")(
        create_listener(requests.parse_message_event, handlers.handle_message, _is_direct_message)
    )
    app.event("app_home_opened")(
        create_listener(requests.parse_home_event, handlers.publish_home_tab, _is_home_tab)
    )
    app.command(SLASH_COMMAND)(
        create_listener(requests.parse_slash_command, handlers.handle_message)
    )
    app.shortcut(REVIEW_SHORTCUT_ID)(
        create_listener(requests.parse_shortcut, handlers.handle_review_shortcut)
    )
    app.action(answers.MORE_EVIDENCE_ACTION_ID)(
        create_listener(requests.parse_button_action, handlers.send_more_evidence)
    )
    app.action(answers.FEEDBACK_ACTION_ID)(
        create_listener(requests.parse_button_action, handlers.record_feedback)
    )
    app.error(_log_error)
    return app


def _create_bolt_app(workspace: SlackWorkspace, signing_secret: str) -> App:
    identity = AuthorizeResult.from_auth_test_response(
        bot_token=workspace.client.token, auth_test_response=workspace.identity
    )
    return App(
        name="s4lens",
        client=workspace.client,
        authorize=lambda: identity,
        signing_secret=signing_secret,
        logger=logging.getLogger("slack_bolt"),
        # The listeners do not block, so they bypass Bolt's pool of five threads.
        process_before_response=True,
    )


def _is_direct_message(event: Json) -> bool:
    return event.get("channel_type") == "im" and requests.is_user_message(event)


def _is_home_tab(event: Json) -> bool:
    return event.get("tab") == "home"


def _log_error(error: Exception) -> None:
    log.error("Cannot parse a Slack request payload", exc_info=error)
