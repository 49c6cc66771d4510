"""Cached lookup of the roles (member, guest, external) of Slack users and channel members."""

import threading
import time
from collections.abc import Callable, Collection
from enum import Enum, auto
from itertools import islice

from s4lens_bot.views.blocks import Json
from s4lens_bot.workspace import SlackWorkspace

ROLE_TTL_SECONDS = 15 * 60
# Slack allows about 100 calls of users.info and 20 of users.list a minute.
MAX_USER_LOOKUPS = 25
_MAX_USER_LIST_PAGES = 15
_PAGE_SIZE = 999


class UserRole(Enum):
    """A user's relationship to the workspace."""

    MEMBER = auto()
    GUEST = auto()
    EXTERNAL = auto()
    UNKNOWN = auto()


class UserDirectory:
    """A thread-safe cache of roles. The Web API client's exceptions propagate."""

    def __init__(
        self, workspace: SlackWorkspace, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._workspace, self._client, self._clock = workspace, workspace.client, clock
        self._cache: dict[str, tuple[UserRole, float]] = {}  # user ID to role and expiry time
        self._user_list_expiry = float("-inf")
        self._channel_lookup_lock = threading.Lock()

    def get_role(self, user_id: str) -> UserRole:
        """Return the cached role of `user_id`, or fetch it with `users.info`."""
        role = self._get_cached_role(user_id)
        if role is UserRole.UNKNOWN:
            role = self._cache_role(self._client.users_info(user=user_id)["user"])
        return role

    def get_channel_roles(self, channel_id: str) -> set[UserRole]:
        """Return the roles of the members of `channel_id`.

        The number of API calls is limited, and a member who was not looked up has the role UNKNOWN.
        The member list is never cached, so a guest who has just joined is detected.
        """
        pages = self._client.conversations_members(channel=channel_id, limit=_PAGE_SIZE)
        user_ids = [user_id for page in pages for user_id in page["members"]]
        if self._list_uncached_users(user_ids):
            with self._channel_lookup_lock:  # concurrent requests share one set of lookups
                if len(self._list_uncached_users(user_ids)) > MAX_USER_LOOKUPS:
                    self._load_user_list()
                for user_id in self._list_uncached_users(user_ids)[:MAX_USER_LOOKUPS]:
                    self.get_role(user_id)
        return {self._get_cached_role(user_id) for user_id in user_ids}

    def _load_user_list(self) -> None:
        if self._clock() < self._user_list_expiry:
            return
        expiry = self._clock() + ROLE_TTL_SECONDS
        for page in islice(self._client.users_list(limit=_PAGE_SIZE), _MAX_USER_LIST_PAGES):
            for user in page["members"]:
                self._cache_role(user)
        self._user_list_expiry = expiry

    def _list_uncached_users(self, user_ids: Collection[str]) -> list[str]:
        return [
            user_id for user_id in user_ids if self._get_cached_role(user_id) is UserRole.UNKNOWN
        ]

    def _get_cached_role(self, user_id: str) -> UserRole:
        role, expiry = self._cache.get(user_id, (UserRole.UNKNOWN, 0.0))
        return role if self._clock() < expiry else UserRole.UNKNOWN

    def _cache_role(self, user: Json) -> UserRole:
        role = self._classify_user(user)
        self._cache[user["id"]] = role, self._clock() + ROLE_TTL_SECONDS
        return role

    def _classify_user(self, user: Json) -> UserRole:
        # On Enterprise Grid, `team_id` is absent or names any one of the user's workspaces.
        owner_ids = (user.get("team_id"), (user.get("enterprise_user") or {}).get("enterprise_id"))
        is_internal = any(
            owner_id and not self._workspace.is_foreign_team(owner_id) for owner_id in owner_ids
        )
        if user.get("is_stranger") or not is_internal:
            return UserRole.EXTERNAL
        is_guest = user.get("is_restricted") or user.get("is_ultra_restricted")
        return UserRole.GUEST if is_guest else UserRole.MEMBER
