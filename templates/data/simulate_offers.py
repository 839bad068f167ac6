"""Prints offers.csv: simulated customers who were sent an offer, none of them real."""

import math
import random

SEED, CUSTOMERS = 7, 500
REGIONS = ("central", "east", "north", "south", "west")


def main() -> None:
    chance = random.Random(SEED)
    print("bought,months_since,orders,newsletter,age,region")
    for _ in range(CUSTOMERS):
        months = 1 + int(24 * chance.random() ** 1.5)
        orders = 1 + int(-3 * math.log(1 - chance.random()))
        newsletter = chance.random() < 0.4
        # Age and region do nothing, so that a model can overfit them.
        age, region = 20 + int(55 * chance.random()), REGIONS[int(5 * chance.random())]
        logit = -1.4 - 0.13 * months + 0.22 * orders + 0.9 * newsletter
        bought = chance.random() < 1 / (1 + math.exp(-logit))
        words = ("no", "yes")
        print(f"{words[bought]},{months},{orders},{words[newsletter]},{age},{region}")


if __name__ == "__main__":
    main()
