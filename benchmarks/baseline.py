"""The plain way to drag in Dash: a callback that refits with statsmodels and returns the whole figure."""

import os

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import statsmodels.formula.api as smf
from dash import Dash, Input, Output, dcc, html

frame = pd.read_parquet(os.environ["BASELINE_TABLE"])
grid = pd.DataFrame({"x": np.linspace(frame["x"].min(), frame["x"].max(), 120)})
app = Dash(__name__, health_endpoint="health", update_title=None)
app.layout = html.Div([dcc.Graph("plot"), dcc.Store("knot", data=5.0)])
server = app.server


@app.callback(Output("plot", "figure"), Input("knot", "data"))
def refit(knot: float) -> go.Figure:
    fit = smf.ols(f"y ~ x + np.maximum(x - {float(knot)}, 0)", frame).fit()
    points = go.Scattergl if len(frame) > 1000 else go.Scatter
    traces = [
        points(x=frame["x"], y=frame["y"], mode="markers"),
        go.Scatter(x=grid["x"], y=fit.predict(grid)),
    ]
    return go.Figure(traces, {"meta": knot})


if __name__ == "__main__":
    app.run(port=os.environ["PORT"])
