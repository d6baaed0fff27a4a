"""The command `nofluke view`."""

from typing import Annotated

import typer

from nofluke.cli.options import StoreOption, SuiteArgument, SuiteOption, one_suite

app = typer.Typer()


@app.command()
def view(
    suite: SuiteArgument = None,
    suite_option: SuiteOption = None,
    store: StoreOption = None,
    port: Annotated[int, typer.Option(metavar="N", min=0, max=65535, help="By default, a free one.")] = 0,
    no_open: Annotated[bool, typer.Option("--no-open", help="Only print the address.")] = False,
) -> None:
    """Browse runs, label outputs and sign off, in a local web app."""
    import asyncio
    import contextlib
    import sys
    import threading
    import webbrowser

    from nofluke.web.server import serve

    suite = one_suite(suite, suite_option)

    def on_ready(address: str) -> None:
        print(f"Open {address}\nCtrl-C ends it.", flush=True)
        if sys.stdout.isatty() and not no_open:
            # `webbrowser.open` can block, and this is the thread that serves the pages.
            threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()

    with contextlib.suppress(KeyboardInterrupt):
        asyncio.run(serve(suite, store, port, on_ready))
