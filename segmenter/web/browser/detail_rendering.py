"""Rendering only the detail pages whose scripts add something."""

from __future__ import annotations

import threading
from collections.abc import Hashable
from dataclasses import replace

from segmenter.cues.markup.scripts import adds_text, script_profile
from segmenter.settings import Settings
from segmenter.web.browser.chromium import Browser
from segmenter.web.browser.network import encoded
from segmenter.web.http.messages import Response


class DetailRendering:
    """The first page with each set of scripts is rendered. If they add no text, its like are taken as they come."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._lock = threading.Lock()
        self._needs: dict[Hashable, bool] = {}

    def of(self, response: Response, browser: Browser) -> Response:
        page = response.page(self._settings)
        profile = script_profile(page)
        with self._lock:
            if profile is not None and self._needs.get(profile, True):
                rendered = browser.render(response)
                self._needs[profile] = profile in self._needs or adds_text(page, rendered.page(self._settings))
                if self._needs[profile]:
                    return rendered
        content_type, body = encoded(page.html, page.encoding)
        return replace(response, content_type=content_type, body=body, rendered=True)
