"""Results drawn as Plotly figures and as HTML. Here a `Markup` is HTML, and a plain `str` is text to escape."""
