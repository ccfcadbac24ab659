"""Measurements of recorded waves, for the acoustic, elastic and Maxwell checks."""

import numpy as np


def ricker(time, frequency):
    """The models' wavelet, with its default delay."""
    square = (np.pi * (frequency * time - 1.5)) ** 2
    return (1 - 2 * square) * np.exp(-square)


def misfit(found, expected):
    """The largest difference over the largest expected value, at the worst receiver (column)."""
    return (np.abs(found - expected).max(axis=0) / np.abs(expected).max(axis=0)).max()


def decibels(ratio):
    return 20 * np.log10(ratio)


def peak_frequency(time, values, low, high):
    """The strongest frequency in a band. The window keeps other tones from pulling it."""
    windowed = values * np.kaiser(len(values), 14)
    for _ in range(6):
        trials = np.linspace(low, high, 41)
        best = np.abs(np.exp(2j * np.pi * np.outer(trials, time)) @ windowed).argmax()
        low, high = trials[max(best - 1, 0)], trials[min(best + 1, 40)]
    return (low + high) / 2
