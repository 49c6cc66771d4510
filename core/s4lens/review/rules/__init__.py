"""The built-in rules. Each module defines one rule as `RULE`."""

from s4lens.review.rules import (
    adbc,
    amount_length,
    bypassed_redirect,
    changed_field,
    changed_object,
    database_hint,
    deprecated_object,
    material_number_length,
    missing_order_by,
    native_sql,
    redirected_object,
    removed_field,
    removed_object,
    unreleased_api,
)

RULES = (
    removed_object.RULE,
    redirected_object.RULE,
    changed_object.RULE,
    deprecated_object.RULE,
    removed_field.RULE,
    changed_field.RULE,
    bypassed_redirect.RULE,
    missing_order_by.RULE,
    material_number_length.RULE,
    amount_length.RULE,
    native_sql.RULE,
    adbc.RULE,
    database_hint.RULE,
    unreleased_api.RULE,
)
