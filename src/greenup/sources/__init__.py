"""The only code that knows outside formats. Units are converted here, once."""
