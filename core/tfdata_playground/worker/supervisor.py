"""Imports TensorFlow once, then starts a worker for each line on standard input.

It runs no op and opens no device, which is what makes forking it safe. Where there is no fork
("single"), it becomes the one worker itself.
"""

import gc
import os
import shutil
import signal
import sys
import traceback
from multiprocessing.connection import Client, Connection
from pathlib import Path


def main(mode: str, address: str, folder: Path) -> None:
    gc.disable()  # collections would take a quarter of the import's time, and free next to nothing
    from tfdata_playground.worker import main

    gc.freeze()  # later ones would touch, and so copy, every shared page
    gc.enable()

    def connect(key: str) -> Connection:
        return Client(address, authkey=bytes.fromhex(key))

    if mode == "single":
        main.serve(connect(sys.stdin.readline()), folder)
    if sys.platform == "linux":
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        for key in sys.stdin:
            with connect(key) as connection:  # before the fork, so that a worker's earliest death is seen
                if os.fork() == 0:
                    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                    try:
                        main.serve(connection, folder)
                    except BaseException:
                        traceback.print_exc()
                    os._exit(1)
        shutil.rmtree(folder, ignore_errors=True)  # the app is gone
        os._exit(0)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], Path(sys.argv[3]))
