import subprocess
import sys

import pytest
from dollhouse import UsageError
from dollhouse.urls import encoded, public, scrubbed
from hypothesis import given
from hypothesis import strategies as st

PHOTO = "https://example.com/flats/7.jpg"
OPAQUE = "9f86d081884c7d659a2feaa0c55ad015"


@pytest.mark.parametrize(
    "signed",
    [
        "https://me:pass@example.com/flats/7.jpg",
        "https://me:pa/s?s#@example.com/flats/7.jpg",
        "https://me:p@ss@example.com/flats/7.jpg",
        f"{PHOTO}?X-Amz-Algorithm=AWS4&X-Amz-Credential=AKIA%2F1&X-Amz-Date=2027&X-Amz-Signature=ab",
        f"{PHOTO}?AWSAccessKeyId=AKIA&Expires=1&Signature=a%2Bb",
        f"{PHOTO}?GoogleAccessId=me&Expires=1&Signature=ab",
        f"{PHOTO}?Policy=e30_&Signature=ab&Key-Pair-Id=K2",
        f"{PHOTO}?sv=2022&st=2027&se=2028&sr=b&sp=r&sig=ab",
        f"{PHOTO}?accessToken=ab&amp;api_key=cd",
        f"{PHOTO}?s={OPAQUE}",
        f"{PHOTO}?md5={OPAQUE}&expires=5",
        f"{PHOTO}?unheard_of={OPAQUE}",
        f"{PHOTO}#access_token=ab",
        f"{PHOTO};jsessionid=AB12",
        "https://example.com/s--Ai4Znfl3--/flats/7.jpg",
    ],
)
def test_a_secret_is_dropped(signed):
    assert public(signed) == PHOTO
    assert scrubbed(f"Cannot open '{signed}'. Check it.") == f"Cannot open '{PHOTO}'. Check it."
    assert str(UsageError(signed)) == PHOTO


@pytest.mark.parametrize(
    "location",
    [
        f"{PHOTO}?w=800&h=1080&v={OPAQUE}",
        f"https://example.com/uc?export=view&id={OPAQUE}",
        "https://example.com/get?key=flats/7.jpg",
        "https://example.com/@me/search?s=kitchen&page=2#photos",
        "s3://bucket/what?token=this.jpg",
        "/photos/me:you@home/7.jpg?token=1",
    ],
)
def test_what_names_a_photo_stays(location):
    assert public(location) == location


@pytest.mark.parametrize("address", ["download?token=", "photo?key=", "7?unheard_of=", f"get?url={PHOTO}%3Fkey%3D"])
def test_a_secret_that_may_tell_photos_apart_still_does(address):
    first, second = (public(f"https://example.com/{address}{OPAQUE}{last}") for last in "01")
    assert OPAQUE not in first
    assert (first != second) == ("url=" not in address)


@given(st.lists(st.sampled_from([*"/?&=#@:%;~ é[", "token", "key", "7.jpg", "http://", OPAQUE])).map("".join))
def test_a_public_url_stays_as_it_is(rest):
    assert public(once := public(f"https://example.com/{rest}")) == once


def test_a_url_is_sent_letter_for_letter():
    assert encoded("https://bücher.example/a b%2Fé.jpg?sig=a%2Bb+c%3d") == (
        "https://xn--bcher-kva.example/a%20b%2F%C3%A9.jpg?sig=a%2Bb+c%3d"
    )


def test_telemetry_is_off_before_onnx_runtime_or_the_hub_is_imported():
    """The import is stopped, so that not even a failure of this test sends anything."""
    code = """if True:
        import os, sys
        for name in ("ORT_DISABLE_TELEMETRY", "HF_HUB_DISABLE_TELEMETRY"):
            os.environ.pop(name, None)

        def stop(event, arguments):
            if event == "import" and arguments[0] in ("onnxruntime", "huggingface_hub"):
                print(os.environ.get("ORT_DISABLE_TELEMETRY"), os.environ.get("HF_HUB_DISABLE_TELEMETRY"), flush=True)
                os._exit(0)

        sys.addaudithook(stop)
        import dollhouse.cues.onnx_network
    """
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "1 1\n"
