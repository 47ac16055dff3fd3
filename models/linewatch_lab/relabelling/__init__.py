"""From the frames that a station failed or doubted to a data set that people can correct."""
