"""Start a private JupyterLab on this computer, and work it from a browser."""

import json
import os
import secrets
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import Locator, Page

PATIENCE = 180
"""The seconds to wait for anything. Only a failure, or a very busy machine, takes so long."""

OPTIONS = [
    "--no-browser",
    "--allow-root",
    "--ip=127.0.0.1",
    "--port=0",
    "--expose-app-in-browser",
    # Each of these three would ask the internet.
    "--LabApp.news_url=None",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    "--LabApp.extension_manager=readonly",
]


@contextmanager
def serve(folder: Path) -> Iterator[str]:
    """Serve a folder, with none of the user's own settings, and yield the address."""
    with TemporaryDirectory(ignore_cleanup_errors=True) as home:
        names = "JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR"
        token, log = secrets.token_hex(), Path(home, "log")
        environment = os.environ | dict.fromkeys(names, home) | {"JUPYTER_TOKEN": token}
        environment["PYDEVD_DISABLE_FILE_VALIDATION"] = "1"  # or the kernel's debugger warns
        command = [sys.executable, "-m", "jupyterlab", *OPTIONS, str(folder)]
        with log.open("wb") as file:
            server = subprocess.Popen(command, env=environment, stdout=file, stderr=file)
        try:
            deadline = time.monotonic() + PATIENCE
            while b"is running at" not in log.read_bytes():
                if server.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(f"JupyterLab did not start:\n{log.read_text('utf-8')}")
                time.sleep(0.1)
            [record] = Path(home).glob("jpserver-*.json")
            yield f"{json.loads(record.read_bytes())['url']}lab?reset&token={token}"
        finally:
            server.terminate()
            server.wait(PATIENCE)


def open_notebook(page: Page, name: str) -> None:
    """Open a notebook with the whole window to itself, and wait for its kernel."""
    page.set_default_timeout(1000 * PATIENCE)
    page.wait_for_function("window.jupyterapp")
    page.evaluate(
        """async (path) => {
            await jupyterapp.restored;
            jupyterapp.shell.collapseLeft();
            window.panel = await jupyterapp.commands.execute("docmanager:open", { path });
            await panel.context.ready;
            await panel.sessionContext.ready;
            await panel.sessionContext.session.kernel.info;
        }""",
        name,
    )


def run_all(page: Page) -> Locator:
    """Run every cell of the open notebook, and return the first lab that appears, if any does."""
    page.evaluate("async () => { await jupyterapp.commands.execute('notebook:run-all-cells') }")
    page.evaluate("panel.content.scrollToItem(0)")
    return page.locator(".cnnlib-lab").first


def close_notebook(page: Page) -> None:
    """End the open notebook's kernel."""
    page.evaluate("panel.sessionContext.shutdown()")


def fill(lab: Locator, label: str, value: object) -> None:
    """Type in one of a lab's boxes."""
    lab.get_by_label(label, exact=True).fill(str(value))
    lab.get_by_label(label, exact=True).press("Enter")


def choose(lab: Locator, label: str, option: object) -> None:
    """Choose from one of a lab's menus."""
    lab.get_by_label(label, exact=True).select_option(label=str(option))


def time_sizes(lab: Locator, examples: int, inputs: int, neurons: int) -> None:
    """Ask the timing lab for these sizes."""
    for label, size in {"examples": examples, "inputs": inputs, "neurons": neurons}.items():
        fill(lab, label, size)
    lab.get_by_role("button", name="Time it").click()
