"""Local binary patterns."""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from faceage_core._base import dispatch
from faceage_core._base.checks import grey_images, grid_shape, real_number, whole_number
from faceage_core.kernels._calls import execute
from faceage_core.kernels._circle import bilinear_taps, circle_offsets

_METHODS = ("default", "ror", "uniform", "nri_uniform")  # in the order of src/lbp_labels.pxd
_MOST_POINTS = 256
_MOST_PATTERN_BITS = 32  # for the methods whose label is the pattern itself
_MOST_BINS = 2**26  # of one image


class Labelling(NamedTuple):
    points: int
    method: int  # its place in _METHODS
    labels: int  # how many there are


class _Settings(NamedTuple):
    points: int
    method: int
    corners: NDArray[np.int32]
    weights: NDArray[np.float64]
    reach: int
    is_unit_octagon: bool  # 8 points at radius 1, which have a faster path
    bins: int
    dtype: np.dtype[Any]  # of stored labels
    stores_floats: bool
    grid_rows: int = 0  # where there is a grid, labels are counted and not stored
    grid_columns: int = 0


class _SkimageSettings(NamedTuple):
    points: int
    method: int
    is_variance: bool
    offsets: NDArray[np.float64]
    reach: int


def local_binary_pattern(
    image: ArrayLike,
    P: int,
    R: float,
    method: str = "default",
    *,
    out: NDArray[np.float64] | None = None,
    workers: int | None = None,
) -> NDArray[np.float64]:
    """Compute what ``skimage.feature.local_binary_pattern`` does, with the same arguments.

    It also rounds as scikit-image does on x86-64, so that samples which tie with their centre give
    the same bits. `lbp` is faster, and settles such ties by a rule.

    Parameters
    ----------
    image : array_like of shape (H, W) or (N, H, W)
        A grey image, or a batch. Outside it everything is zero.
    P : int
        Points on the circle: up to 32 for "default" and "ror", and otherwise up to 256.
    R : float
        The circle's radius in pixels.
    method : {"default", "ror", "uniform", "nri_uniform", "var"}
        The first four are those of `lbp`. "var" is the variance of the circle's samples, and NaN
        where that comes out as zero.
    out : ndarray, optional
        An array for the result.
    workers : int, optional
        Threads; by default as many as help.

    Returns
    -------
    ndarray of float64, in the shape of `image`

    References
    ----------
    .. [1] T. Ojala, M. Pietikäinen and T. Mäenpää, "Multiresolution gray-scale and rotation
       invariant texture classification with local binary patterns", IEEE TPAMI 24(7), 2002.

    Examples
    --------
    >>> import numpy as np
    >>> from faceage_core import kernels
    >>> image = np.array([[0, 9, 0], [1, 5, 9], [0, 1, 0]], np.uint8)
    >>> labels = kernels.local_binary_pattern(image, P=4, R=1, method="uniform")
    >>> labels.tolist()
    [[4.0, 0.0, 4.0], [1.0, 2.0, 0.0], [4.0, 1.0, 4.0]]
    >>> int(labels.max() + 1)
    5
    >>> float(kernels.local_binary_pattern(image, 4, 1, "var")[1, 1])
    16.0
    """
    pixels = grey_images(image)
    settings = _skimage_settings(P, R, method)
    return execute(
        dispatch.lbp_skimage.patterns,
        pixels,
        settings,
        dtype=np.float64,
        nanoseconds=0.5 * pixels.size * settings.points,
        out=out,
        workers=workers,
    )


def lbp(
    images: ArrayLike,
    points: int = 8,
    radius: float = 1.0,
    method: str = "default",
    *,
    dtype: DTypeLike | None = None,
    out: NDArray[Any] | None = None,
    workers: int | None = None,
) -> NDArray[Any]:
    """Label every pixel with its local binary pattern.

    Bit p is set when point p of a circle around the pixel, sampled bilinearly, is at least as
    bright as the pixel. Outside the image everything is zero. Labels equal those of
    `local_binary_pattern`, except where that one's rounding decides a tie.

    Parameters
    ----------
    images : array_like of shape (H, W) or (N, H, W)
        Grey images.
    points : int
        Up to 32, or 256 for the two uniform methods.
    radius : float
        In pixels.
    method : {"default", "ror", "uniform", "nri_uniform"}
        The pattern itself, or the least of its rotations. The uniform methods give one label to
        all patterns with more than one run of ones. They label the others by the run's length,
        or by its length and place.
    dtype : dtype, optional
        Any integer type, float32 or float64 that holds every label; by default the smallest
        unsigned one. Ask for a wider type before doing arithmetic: in uint8, 255 + 1 is 0.
    out : ndarray, optional
        An array for the result.
    workers : int, optional
        Threads; by default as many as help.

    Returns
    -------
    ndarray, in the shape of `images`

    References
    ----------
    .. [1] T. Ojala, M. Pietikäinen and T. Mäenpää, "Multiresolution gray-scale and rotation
       invariant texture classification with local binary patterns", IEEE TPAMI 24(7), 2002.

    Examples
    --------
    >>> import numpy as np
    >>> from faceage_core import kernels
    >>> image = np.array([[0, 9, 0], [1, 5, 9], [0, 1, 0]], np.uint8)
    >>> kernels.lbp(image, points=4)[1, 1]  # the points to the right and above are brighter
    np.uint8(3)
    >>> int(kernels.lbp(image, dtype=int).max() + 1)
    256
    """
    pixels = grey_images(images)
    settings = _label_settings(points, radius, method, None if dtype is None else np.dtype(dtype))
    return execute(
        dispatch.lbp.patterns,
        pixels,
        settings,
        dtype=settings.dtype,
        nanoseconds=pixels.size * (0.2 if settings.is_unit_octagon else 0.1 * settings.points),
        out=out,
        workers=workers,
    )


def lbp_histograms(
    images: ArrayLike,
    grid: tuple[int, int] = (7, 5),
    points: int = 8,
    radius: float = 1.0,
    method: str = "nri_uniform",
    *,
    out: NDArray[np.int32] | None = None,
    workers: int | None = None,
) -> NDArray[np.int32]:
    """Count the labels of `lbp` in each cell of a grid, without storing them.

    Parameters
    ----------
    images : array_like of shape (H, W) or (N, H, W)
        Grey images.
    grid : (int, int)
        Rows and columns of cells. Cell row i starts at pixel row ``i * H // rows``,
        and columns likewise.
    points : int
        Up to 32, or 256 for the two uniform methods.
    radius : float
        In pixels.
    method : {"default", "ror", "uniform", "nri_uniform"}
        As in `lbp`.
    out : ndarray, optional
        An array for the result.
    workers : int, optional
        Threads; by default as many as help.

    Returns
    -------
    ndarray of int32, shape (..., rows, columns, bins)
        Bin b counts label b.

    References
    ----------
    .. [1] T. Ojala, M. Pietikäinen and T. Mäenpää, "Multiresolution gray-scale and rotation
       invariant texture classification with local binary patterns", IEEE TPAMI 24(7), 2002.

    Examples
    --------
    >>> import numpy as np
    >>> from faceage_core import kernels
    >>> counts = kernels.lbp_histograms(np.zeros((20, 30)), grid=(2, 3), method="uniform")
    >>> counts.shape, counts[0, 0].tolist()
    ((2, 3, 10), [0, 0, 0, 0, 0, 0, 0, 0, 100, 0])
    """
    pixels = grey_images(images)
    settings = _histogram_settings(points, radius, method, grid_shape(grid, pixels))
    label_cost = 0.2 if settings.is_unit_octagon else 0.1 * settings.points
    return execute(
        dispatch.lbp.patterns,
        pixels,
        settings,
        dtype=np.int32,
        nanoseconds=pixels.size * (label_cost + 0.4),
        adds=True,
        out=out,
        workers=workers,
    )


def checked_labelling(points: int, method: str) -> Labelling:
    method = _checked_method(method, _METHODS)
    most_points = _MOST_PATTERN_BITS if method in ("default", "ror") else _MOST_POINTS
    points = whole_number(f"points for {method!r}", points, 1, most_points)
    if method == "uniform":
        labels = points + 2
    elif method == "nri_uniform":
        labels = points * (points - 1) + 3
    else:
        labels = 2**points
    return Labelling(points, _METHODS.index(method), labels)


def check_histogram_size(grid: tuple[int, int], bins: int) -> None:
    rows, columns = grid
    if rows * columns * bins > _MOST_BINS:
        raise ValueError(
            f"{rows} x {columns} cells of {bins} bins are more than {_MOST_BINS} bins an image;"
            " use fewer points or cells, or a uniform method"
        )


def _checked_method(method: str, choices: tuple[str, ...]) -> str:
    if not isinstance(method, str) or method.lower() not in choices:
        raise ValueError(f"method must be one of {', '.join(choices)}, not {method!r}")
    return method.lower()


def _offsets(points: int, radius: float) -> NDArray[np.float64]:
    radius = real_number("radius", radius, 0.01, 128)
    # scikit-image takes the radius in single precision and rounds the offsets to five places.
    return circle_offsets(points, float(np.float32(radius))).round(5)


def _check_label_type(dtype: np.dtype[Any], labels: int) -> None:
    if dtype.kind in "iu" and dtype.isnative:
        largest = np.iinfo(dtype).max
    elif dtype in (np.float32, np.float64):
        largest = 2 ** (np.finfo(dtype).nmant + 1)  # the last of the consecutive whole numbers
    else:
        raise ValueError(f"dtype must be a native integer type, float32 or float64, not {dtype}")
    if largest < labels - 1:
        raise ValueError(f"dtype {dtype} cannot hold the labels, which reach {labels - 1}")


@lru_cache(maxsize=64, typed=True)
def _label_settings(
    points: int, radius: float, method: str, dtype: np.dtype[Any] | None
) -> _Settings:
    labelling = checked_labelling(points, method)
    taps = bilinear_taps(_offsets(labelling.points, radius))
    if dtype is None:
        dtype = np.min_scalar_type(labelling.labels - 1)
    _check_label_type(dtype, labelling.labels)
    return _Settings(
        points=labelling.points,
        method=labelling.method,
        corners=taps.corners,
        weights=taps.weights,
        reach=taps.reach,
        is_unit_octagon=bool(points == 8 and radius == 1),
        bins=labelling.labels,
        dtype=dtype,
        stores_floats=dtype.kind == "f",
    )


@lru_cache(maxsize=64, typed=True)
def _histogram_settings(
    points: int, radius: float, method: str, grid: tuple[int, int]
) -> _Settings:
    settings = _label_settings(points, radius, method, None)
    check_histogram_size(grid, settings.bins)
    rows, columns = grid
    return settings._replace(grid_rows=rows, grid_columns=columns)


@lru_cache(maxsize=64, typed=True)
def _skimage_settings(points: Any, radius: float, method: str) -> _SkimageSettings:
    if isinstance(points, float) and points.is_integer():
        points = int(points)  # `8 * radius` is the usual way to choose them
    is_variance = _checked_method(method, (*_METHODS, "var")) == "var"
    if is_variance:
        points, label_method = whole_number("points for 'var'", points, 1, _MOST_POINTS), 0
    else:
        points, label_method, _ = checked_labelling(points, method)
    offsets = _offsets(points, radius)
    return _SkimageSettings(
        points=points,
        method=label_method,
        is_variance=is_variance,
        offsets=offsets,
        reach=bilinear_taps(offsets).reach,
    )
