"""Write customers.csv and prospects.csv: the simulated subscribers of a company that does not exist."""

import csv
import math
import random
from pathlib import Path

# What each level adds to the log odds of leaving.
CONTRACTS = {"monthly": 1.1, "one_year": -0.5, "two_year": -1.7}
PAYMENTS = {"card": 0.0, "direct_debit": -0.4, "invoice": 0.7}
REGIONS = {"north": 0.0, "south": 0.15, "east": -0.1, "west": 0.0}


def subscriber(number: int, chance: random.Random) -> dict[str, object]:
    contract = chance.choices(list(CONTRACTS), weights=[5, 3, 2])[0]
    payment = chance.choices(list(PAYMENTS), weights=[4, 3, 3])[0]
    region = chance.choice(list(REGIONS))
    tenure = round(chance.triangular(1, 72, 18))
    fee = round(min(max(chance.gauss(60, 20), 15), 130), 2)
    calls = sum(chance.random() < 0.15 for _ in range(10))
    log_odds = -1.7 + CONTRACTS[contract] + PAYMENTS[payment] + REGIONS[region]
    log_odds += -0.05 * (tenure - 30) + 0.025 * (fee - 60) + 0.6 * (calls - 1.5)
    return {
        "id": number,
        "contract": contract,
        "payment": payment,
        "region": region,
        "tenure_months": tenure,
        "monthly_fee": fee,
        "support_calls": calls,
        "churned": "yes" if chance.random() < 1 / (1 + math.exp(-log_odds)) else "no",
    }


def main() -> None:
    chance = random.Random(1)
    for name, numbers in {"customers.csv": range(1, 3001), "prospects.csv": range(3001, 5001)}.items():
        rows = [subscriber(number, chance) for number in numbers]
        with Path(__file__).with_name(name).open("w", newline="") as file:
            writer = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
            writer.writeheader()
            writer.writerows(rows)


if __name__ == "__main__":
    main()
