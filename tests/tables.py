"""Public tables as read_csv or read_parquet leaves them, each with a plausible graph."""

import pandas as pd

GRAPHS = {
    "titanic": """
        pclass -> class, age, fare, deck, embarked, survived;  embarked -> embark_town, fare
        sex, age -> who -> adult_male;  age -> sibsp, parch -> alone, fare
        sex, age, alone -> survived -> alive""",
    "penguins": """
        species -> island;  year
        species, sex -> bill_length_mm, bill_depth_mm, body_mass_g -> flipper_length_mm""",
    "adult": """
        age, sex, race, nat-count -> educ -> educ-num, occup;  age, sex -> mar-stat -> relat
        sex -> relat, occup;  workclass -> occup -> hrs-wk;  age -> cap-gain, cap-loss;  fnlwgt
        age, educ-num, occup, hrs-wk, mar-stat, cap-gain -> Income""",
    "bike_sharing": """
        instant -> dteday -> yr, mnth;  mnth -> season, temp, weathersit;  hr -> temp -> atemp
        weekday, holiday -> workingday;  weathersit -> hum, windspeed
        yr, hr, workingday, temp, weathersit -> casual, registered -> cnt""",
}


def load(data, name):
    folder = data / name
    path = next(folder.glob("data.*"))
    df = pd.read_parquet(path) if path.suffix == ".parquet" else pd.read_csv(path)
    return df.causal.attach(GRAPHS.get(name) or (folder / "graph.txt").read_text())
