"""The made-up samples. `python -m knotlab.data.samples.generated` writes their files again."""

from pathlib import Path

import numpy as np
import pandas as pd


def yearly_rates(random: np.random.RandomState) -> pd.DataFrame:
    """A rate per 100,000 that rises 2% a year until 1998, and then falls 1.5% a year."""
    year = np.arange(1980, 2021)
    people = 3e6 * 1.008 ** (year - 1980)
    true = 48 * 1.02 ** np.minimum(year - 1998, 0) * 0.985 ** np.maximum(year - 1998, 0)
    cases = random.poisson(true * people / 1e5)
    return pd.DataFrame(
        {
            "year": year,
            "rate": (1e5 * cases / people).round(2),
            "se": (1e5 * np.sqrt(cases) / people).round(3),
        }
    )


def speed_limit(random: np.random.RandomState) -> pd.DataFrame:
    """Monthly crashes that rise 3% a year. From July 2018 they are 25% fewer, and then stay level."""
    month = pd.date_range("2014-01-01", "2021-12-01", freq="MS")
    years = (month - pd.Timestamp("2018-07-01")).days.to_numpy() / 365.25
    return pd.DataFrame(
        {"month": month, "crashes": random.poisson(220 * np.where(years < 0, 1.03**years, 0.75))}
    )


def fertiliser(random: np.random.RandomState) -> pd.DataFrame:
    """Yield rises with nitrogen up to 80, 120 or 160 kg/ha, by soil, and no further."""
    enough = {"clay": 120, "loam": 80, "sand": 160}
    frame = pd.MultiIndex.from_product(
        [enough, np.arange(0, 241, 20), [1, 2]], names=["soil", "nitrogen", "plot"]
    ).to_frame(index=False)
    true = frame["soil"].map({"clay": 4.0, "loam": 5.8, "sand": 2.2}) + 0.03 * np.minimum(
        frame["nitrogen"], frame["soil"].map(enough)
    )
    return frame[["nitrogen", "soil"]].assign(harvest=(true + random.normal(0, 0.25, len(frame))).round(2))


def readmission(random: np.random.RandomState) -> pd.DataFrame:
    """The odds of coming back to hospital are least at a BMI of 26, and rise 3% with each year of age."""
    bmi, age = random.lognormal(np.log(26.5), 0.19, 2000).round(1), random.randint(40, 90, 2000)
    odds = np.exp(-1.5 + 9 * np.log(bmi / 26) ** 2) * 1.03 ** (age - 65)
    return pd.DataFrame(
        {"bmi": bmi, "readmitted": np.where(random.rand(2000) < odds / (1 + odds), "yes", "no"), "age": age}
    )


def texts() -> dict[str, str]:
    """By file name. NumPy keeps RandomState's stream the same in every version."""
    makers = (yearly_rates, speed_limit, fertiliser, readmission)
    return {
        f"{make.__name__}.csv": make(np.random.RandomState(1)).to_csv(index=False, lineterminator="\n")
        for make in makers
    }


if __name__ == "__main__":
    for name, text in texts().items():
        (Path(__file__).parent / name).write_text(text, encoding="utf-8")
