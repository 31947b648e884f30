"""Results drawn as Plotly figures and as HTML."""
