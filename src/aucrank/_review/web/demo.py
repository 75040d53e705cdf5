"""A table for `aucrank demo --review`: made-up product reviews, which anyone can judge without knowing a field."""

import numpy as np
import polars as pl

QUESTION = "Does this customer report a danger, such as fire, a shock or an injury?"
# Below the usual target, so that a visitor gets to the point of stopping.
RECALL = 0.8

_ROWS, _DANGERS, _KNOWN = 300, 36, 6
_PRICES = {"kettle": 35, "toaster": 30, "hair dryer": 45, "desk lamp": 25, "blender": 60, "heater": 70, "iron": 40}
_OPENINGS = """
I bought this {product} in {month}. | We have had the {product} for {number} weeks. | This was a present for my
{person}. | I ordered the {product} to replace an old one. | My {person} uses this {product} every day. | This is our
second {product}. | It arrived after {number} days. | I chose this {product} for its price.
"""
_PRAISE = """
It does the job, and does it quietly. | The colour is even nicer than in the photos. | It heats up in no time. | It is
light and easy to clean. | It feels solid, and the cable is long enough. | The price was a pleasant shock. | It sparks
joy every morning. | The switch has a satisfying click. | It stays cool to the touch, so I feel safe with it. | The
instructions are short and clear. | It takes up very little room. | Not a scratch on it so far.
"""
_GRUMBLES = """
The box was dented and the manual was missing. | It is much louder than I expected. | The cable is far too short. | It
stopped working after {number} weeks. | The plastic looks cheap. | The paint has begun to peel near the handle. | It
is smaller than it looks in the photos. | The switch sticks now and then. | It burns a hole in your wallet. | Delivery
took {number} days longer than promised. | The light on the base is annoyingly bright.
"""
# Of three kinds, so that the model has something to learn from the answers.
_DANGER_REPORTS = """
Smoke came out of the base and the plug melted. | The cable got so hot that it melted, and we smelled smoke. | There
was a smell of burning, then smoke and a small flame. | The plug caught fire and scorched the wall. | It overheated,
melted its own casing and left a scorch mark on the table. | It caught fire while nobody was in the room. | It gave my
{person} an electric shock. | I got an electric shock from the switch, and the fuse blew. | Bare wires came out of the
cable, with sparks, and the fuse blew. | Sparks flew from the plug and I got a shock. | A sharp edge under the handle
cut my finger, which needed stitches. | The casing cracked and a sharp piece cut my hand. | The handle came off in use
and burned my hand.
"""
_GOOD_ENDINGS = "I would buy it again. | Good value. | Recommended. | No complaints. | My {person} wants one too."
_BAD_ENDINGS = """
I want my money back. | Customer service never answered. | I am sending it back. | Disappointing. | Never again.
"""
_PEOPLE = ("mother", "father", "daughter", "son", "partner", "neighbour")
_MONTHS = ("January", "March", "May", "June", "September", "November")


def product_reviews(seed: int) -> tuple[pl.DataFrame, list[str]]:
    """The table, and the IDs of a few reviews that report a danger."""
    random = np.random.default_rng(seed)
    dangers = random.choice(_ROWS, _DANGERS, replace=False)
    table = pl.DataFrame([_review(random, number, number in dangers) for number in range(_ROWS)])
    return table, table["id"].gather(dangers[:_KNOWN]).to_list()


def _review(random: np.random.Generator, number: int, is_danger: bool) -> dict[str, str | int]:
    def some(sentences: str, count: int = 1) -> list[str]:
        return [" ".join(sentence.split()) for sentence in random.choice(sentences.split("|"), count, replace=False)]

    product, is_content = str(random.choice(list(_PRICES))), not is_danger and random.random() < 0.6
    middle = some(_PRAISE, 2 if is_content else 1) + some(_GRUMBLES, int(random.integers(2)) + (not is_content))
    middle = middle[:2] + some(_DANGER_REPORTS) if is_danger else middle
    text = " ".join([*some(_OPENINGS), *middle, *some(_GOOD_ENDINGS if is_content else _BAD_ENDINGS)])
    words = {"month": random.choice(_MONTHS), "number": random.integers(2, 9), "person": random.choice(_PEOPLE)}
    return {
        "id": f"R{number + 1:03}",
        "review": text.format(product=product, **words),
        "product": product,
        "stars": int(random.integers(4, 6) if is_content else random.integers(1, 4)),
        "price": f"${_PRICES[product] + random.integers(-5, 15)}.99",
        "bought": str(random.choice(["Online", "In a shop"], p=[0.7, 0.3])),
    }
