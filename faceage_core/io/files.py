"""What may be opened as a photo or a video."""

import os
import stat

_OWN_PIPES = ("/dev/stdin", "/dev/fd/", "/proc/self/fd/")


def check_input(path: str | os.PathLike[str]) -> None:
    """Refuse what is no file, since opening a named pipe or a device can wait for ever.

    A pipe that the shell handed to this process, such as ``/dev/stdin``, is let through.

    Parameters
    ----------
    path : str or path-like
        The input.

    Raises
    ------
    ValueError
        With the cause, and without the name.
    """
    try:
        mode = os.stat(path).st_mode
    except OSError as error:
        raise ValueError(error.strerror) from error
    if stat.S_ISDIR(mode):
        try:
            os.scandir(path).close()
        except OSError as error:
            raise ValueError(f"the folder cannot be searched: {error.strerror}") from error
        raise ValueError("it is a folder, not a file")
    is_own_pipe = stat.S_ISFIFO(mode) and os.fspath(path).startswith(_OWN_PIPES)
    if not stat.S_ISREG(mode) and not is_own_pipe:
        raise ValueError("it is a pipe, a socket or a device, not a file")
