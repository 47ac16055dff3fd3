"""Chromium, driven by Playwright. It is the one on PATH, or else Debian's."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from tests.stack.local import fetch

PATIENCE_MS = 90_000


@contextmanager
def chromium():
    if not shutil.which("chromium"):
        fetch.debian("chromium")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        quiet = ["--disable-gpu", "--disable-quic"]  # Playwright turns off its calls home
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=quiet)
