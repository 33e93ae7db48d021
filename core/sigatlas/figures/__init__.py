"""Results to Plotly figures.

A figure is a plain dictionary, which Plotly's Python and JavaScript libraries both take.
"""
