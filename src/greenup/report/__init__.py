"""The HTML page and the plot style that both jobs use."""
