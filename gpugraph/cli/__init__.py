"""The command line."""

import os
import sys
import warnings

import typer

from gpugraph.cli.classify import classify
from gpugraph.cli.cluster import cluster
from gpugraph.cli.communities import communities
from gpugraph.cli.embed import embed
from gpugraph.cli.system import demo, info
from gpugraph.errors import BackendError, ConvergenceError, InputError, TooLargeError

app = typer.Typer(
    help="Fast, repeatable graph analytics on NVIDIA GPUs and CPUs.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (communities, cluster, embed, classify, info, demo):
    app.command()(command)

_UsageError = typer.BadParameter.__base__


def main(arguments: list[str] | None = None) -> int:
    """Run a command. What a user can mend is one line on standard error, and a non-zero status."""
    arguments = sys.argv[1:] if arguments is None else arguments
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: print(f"warning: {message}", file=sys.stderr)
            return app(arguments or ["--help"], prog_name="gpugraph", standalone_mode=False) or 0
    except _UsageError as error:  # type: ignore[misc]
        return _fail(error.format_message(), 2)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python complains as it exits
        return 1
    except OSError as error:
        return _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except (InputError, BackendError, ConvergenceError, TooLargeError) as error:
        return _fail(str(error))
    except MemoryError:
        return _fail("out of memory")
    except (KeyboardInterrupt, typer.Abort):
        return 130


def _fail(message: str, status: int = 1) -> int:
    print("error:", " ".join(message.splitlines()), file=sys.stderr)
    return status
