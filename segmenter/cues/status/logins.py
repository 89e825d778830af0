"""What a page says of whether the user is logged in."""

from __future__ import annotations

from segmenter.cues.controls.controls import control_type, password_fields
from segmenter.cues.controls.form_words import LOGGING_OUT, WRONG_LOGIN
from segmenter.cues.status.obstacles import has_little_text, is_error_data
from segmenter.page import Page


def asks_for_login(page: Page, names: set[str]) -> bool:
    """Whether it has a password field with one of these names, and no link to log out.

    Some sites keep the form in every page, but only a user who is logged in is offered that link.
    """
    if names.isdisjoint(node.attrs.get("name") for node in password_fields(page)):
        return False
    controls = (node for node in page.find("a", "button", "form", "input") if control_type(node) != "hidden")
    return not any(
        LOGGING_OUT.search(" ".join([*node.attrs.values(), page.source_text(node)[:40]])) for node in controls
    )


def refuses_login(page: Page) -> bool:
    if page.data is not None:
        return is_error_data(page.data)
    return has_little_text(page) and bool(WRONG_LOGIN.search(page.text())) and not LOGGING_OUT.search(page.text())
