"""Write a made-up toy catalogue with two faults, and new products that have no category yet.

"Outdoor" holds both kites and water guns, and the puppets are dealt at random between "Puppets"
and "Hand puppets".
"""

import random

import polars as pl

# For each kind of toy: the categories that the shop files it under, and the words that describe it.
TOYS = {
    "kite": (["Outdoor"], "wind tail string flying sail spool ripstop breeze delta stunt"),
    "water gun": (["Outdoor"], "tank pump soak splash refill nozzle spray pool trigger squirt"),
    "puppet": (
        ["Puppets", "Hand puppets"],
        "glove theatre plush story mouth felt show character stage washable",
    ),
    "jigsaw": (["Jigsaws"], "pieces picture cardboard landscape interlocking poster map mat cut"),
    "train": (["Trains"], "track engine carriage station bridge railway tunnel signal wagon"),
    "board game": (["Games"], "players dice cards turns strategy tokens rules score rounds"),
}
FOR_ANY_TOY = "red blue green large small classic new gift boxed sturdy bright family"


def products(count: int, first_sku: int) -> pl.DataFrame:
    rng = random.Random(first_sku)
    rows = []
    for sku in range(first_sku, first_sku + count):
        toy = rng.choice(list(TOYS))
        categories, words = TOYS[toy]
        first, *others = rng.sample(FOR_ANY_TOY.split(), 3)
        details = ", ".join(rng.sample(words.split(), 5) + others)
        rows.append(
            {
                "sku": f"T{sku}",
                "description": f"{first.title()} {toy}: {details}",
                "price": round(rng.lognormvariate(2.6, 0.4), 2),
                "category": rng.choice(categories),
            }
        )
    return pl.DataFrame(rows)


products(600, first_sku=1000).write_csv("catalogue.csv")
products(50, first_sku=2000).drop("category").write_csv("new_products.csv")
print("Wrote 600 made-up products to catalogue.csv, and 50 to new_products.csv.")
