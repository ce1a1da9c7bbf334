"""The statistics. Nothing here knows of files, Dash or Plotly."""
