"""The command line."""

import gc
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress

from xlbuild.cli import show
from xlbuild.cli.options import with_codes_attached
from xlbuild.cli.parser import make_parser
from xlbuild.cli.streams import prepare_streams
from xlbuild.errors import InternalError, MachineError, XlbuildError, explained
from xlbuild.system import GC_THRESHOLD

REFUSED, OUR_FAULT, INTERRUPTED = 2, 3, 130


def run(arguments: Sequence[str]) -> int:
    as_json = False
    try:
        parser = make_parser()
        given = parser.parse_args(with_codes_attached(arguments))
        if "run" not in given:
            parser.print_help()
            return REFUSED
        as_json = given.json
        return int(given.run(given))
    except KeyboardInterrupt:
        print("Interrupted. No file was left half written.", file=sys.stderr)
        return INTERRUPTED
    except SystemExit:
        raise
    except BaseException as error:  # a panic in the engine is not an Exception
        return _report(explained(error), as_json)


def _report(error: XlbuildError, as_json: bool) -> int:
    with suppress(MachineError):  # there may be nowhere to print it
        print(f"Error: {error}", file=sys.stderr)
        show.result({"error": str(error)}, as_json, lambda _: None)
    return OUR_FAULT if isinstance(error, InternalError) else REFUSED


def main() -> None:
    _restart_if_ascii_only()
    # Our matrices are small, so threads would only cost time.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(GC_THRESHOLD)
    sys.setswitchinterval(0.0005)  # a worker must not wait long for the thread that feeds it
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    prepare_streams()
    status = run(sys.argv[1:])
    gc.freeze()  # so that leaving does not first sweep every module
    sys.exit(status)


def _restart_if_ascii_only() -> None:
    """In a C locale Python cannot spell many students' file names, and can change only at start."""
    if sys.getfilesystemencoding() == "ascii" and "utf8" not in sys._xoptions:
        with suppress(OSError):
            os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
