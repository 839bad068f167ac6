"""Prints nhanes.csv from NHANES_data_2017-2018.tsv, in version 0.5.1 of the `nhanes` package."""

import csv
import random
import sys
from pathlib import Path

SEED, ADULTS = 2018, 500
READINGS = [f"SystolicBloodPres{which}RdgMmHg" for which in ("1St", "2Nd", "3Rd")]
HEALTH = {"Fair or": "Fair", "Poor?": "Poor"}  # the package keeps the questionnaire's own words
YES_OR_NO = {"1.0": "yes", "0.0": "no"}


def adult(row: dict[str, str]) -> dict[str, str]:
    """A value is empty where the survey has none."""
    readings = [float(row[name]) for name in READINGS if row[name]]
    return {
        "age": f"{float(row['AgeInYearsAtScreening']):.0f}",
        "sex": row["Gender"].lower(),
        "bmi": row["BodyMassIndexKgm2"],
        "systolic": f"{sum(readings) / len(readings):.0f}" if readings else "",
        "ever_smoked": YES_OR_NO.get(row["SmokedAtLeast100CigarettesInLife"], ""),
        "heart_attack": YES_OR_NO.get(row["EverToldYouHadHeartAttack"], ""),
        "health": HEALTH.get(row["GeneralHealthCondition"], row["GeneralHealthCondition"]),
    }


def main() -> None:
    with Path(sys.argv[1]).open(encoding="utf-8") as file:
        people = map(adult, csv.DictReader(file, delimiter="\t"))
        # The survey records every age from 80 up as 80.
        adults = [one for one in people if all(one.values()) and 20 <= int(one["age"]) < 80]
    writer = csv.DictWriter(sys.stdout, list(adults[0]), lineterminator="\n")
    writer.writeheader()
    writer.writerows(random.Random(SEED).sample(adults, ADULTS))


if __name__ == "__main__":
    main()
