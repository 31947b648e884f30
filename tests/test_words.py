import pytest

from tfdata_playground import words


@pytest.mark.parametrize(
    "message",
    [
        "cat.jpg is not an image",
        "pets/cats holds no images",
        "my cat (2).jpg cannot be read",
        "train-00000-of-00004 is damaged",
        "max_delta should be a number",
    ],
)
def test_a_name_keeps_its_spelling_at_the_start_of_a_sentence(message):
    assert words.capitalized(message) == message


@pytest.mark.parametrize("message", ["the file cat.jpg is damaged", "it needs an image.", "stop. Then go on"])
def test_a_sentence_begins_with_a_capital(message):
    assert words.capitalized(message) == message[0].upper() + message[1:]
