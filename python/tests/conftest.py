"""Fixtures, and the choice of the tests that need more than NumPy and Pillow."""

import pytest

import octodct

EXTRAS = ("torch", "ray", "pydicom", "cuda")


def pytest_addoption(parser):
    parser.addoption(
        "--with",
        action="append",
        default=[],
        choices=EXTRAS,
        dest="extras",
        help="also run the tests that need this; it is an error if it is missing",
    )
    parser.addoption("--samples", type=int, default=40, help="to replay of each training recipe")
    parser.addoption("--side", type=int, default=24, help="of those samples, in pixels")


def pytest_ignore_collect(collection_path, config):
    needs = collection_path.stem.removeprefix("test_").partition("_")[0]
    if collection_path.suffix == ".py" and needs in EXTRAS:
        return needs not in config.getoption("extras")
    return None


@pytest.fixture(scope="session", params=["device", "hybrid", "host"])
def route(request):
    return request.param


@pytest.fixture(scope="session")
def decoder(route):
    with octodct.Decoder(route=route) as decoder:
        yield decoder


@pytest.fixture(scope="session")
def host():
    with octodct.Decoder(route="host") as decoder:
        yield decoder
