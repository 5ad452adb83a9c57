import pytest

from fwt_search.photos.names import name_words


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("/photos/2019/Summer-trip/IMG_0042b.jpg", ("IMG 0042 b", "2019", "Summer trip")),
        ("/photos/myNYCTrip.v2.jpeg", ("my NYC Trip v 2",)),
        ("/photos/Anna's Pru\u030ahonice/___.jpg", ("Anna's Průhonice",)),
        ("/photos/हिन्दी/猫2.jpg", ("猫 2", "हिन्दी")),
        ("/photos/caf\udce9 noir.jpg", ("café noir",)),
        ("/elsewhere/dog.jpg", ("dog",)),
    ],
)
def test_name_words(path, expected):
    assert name_words(path, "/photos") == expected
